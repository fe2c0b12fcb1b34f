// Command kube-apiserver is the Kubernetes API server with kube-hpa's autoscaling group.
package main

import (
	"os"
	_ "time/tzdata" // CronJob time zones are validated on hosts without a zone database too.

	"k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	_ "k8s.io/component-base/metrics/prometheus/version"

	"github.com/kube-hpa/kube-hpa/pkg/apiserver"
)

func main() {
	os.Exit(cli.Run(apiserver.NewCommand()))
}
