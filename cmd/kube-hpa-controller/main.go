// The kube-hpa-controller command runs kube-hpa's controller on autoscaling.kube-hpa.io/v2, beside any control plane.
package main

import (
	"os"

	"k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	_ "k8s.io/component-base/metrics/prometheus/version"

	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/app"
)

func main() {
	os.Exit(cli.Run(app.NewCommand()))
}
