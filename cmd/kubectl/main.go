// The kubectl command is Kubernetes' own, with a describer that shows kube-hpa's fields.
package main

import (
	"os"

	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/component-base/cli"
	"k8s.io/component-base/logs"
	"k8s.io/kubectl/pkg/cmd"
	"k8s.io/kubectl/pkg/cmd/util"
	stockdescribe "k8s.io/kubectl/pkg/describe"

	"github.com/kube-hpa/kube-hpa/pkg/kubectl/describe"
)

func main() {
	stockdescribe.DescriberFn = describe.Wrap(stockdescribe.DescriberFn)
	// Building the command already logs, before -v is parsed. A bad value is reported when it is.
	_, _ = logs.GlogSetter(cmd.GetLogVerbosity(os.Args))
	util.CheckErr(cli.RunNoErrOutput(cmd.NewDefaultKubectlCommand()))
}
