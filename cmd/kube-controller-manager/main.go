// The kube-controller-manager command is Kubernetes' own, with kube-hpa's controller in place of its HPA controller.
package main

import (
	"os"
	_ "time/tzdata" // CronJobs name time zones.

	"k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	_ "k8s.io/component-base/metrics/prometheus/version"

	"github.com/kube-hpa/kube-hpa/cmd/kube-controller-manager/app"
)

func main() {
	os.Exit(cli.Run(app.NewCommand()))
}
