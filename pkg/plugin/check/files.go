package check

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
)

func (o *options) checkFiles(cmd *cobra.Command, paths []string) (*Report, error) {
	// The kubeconfig has no say, so that the result is the same on every machine.
	namespace := cmp.Or(cmd.Flag("namespace").Value.String(), metav1.NamespaceDefault)
	set, err := manifest.Read(paths, namespace, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	// A pipe from a command that failed must not pass.
	if set.Objects == 0 && len(set.Unread) == 0 {
		return nil, errors.New("the input has no Kubernetes object")
	}
	findings, hpas, notes := assess.Files(cmd.Context(), set, &o.manager.Config, o.stock)
	for _, note := range notes {
		cli.Note(cmd.ErrOrStderr(), "Note: %s", note)
	}
	return &Report{Findings: findings, Unchecked: set.Unread, hpas: hpas}, nil
}
