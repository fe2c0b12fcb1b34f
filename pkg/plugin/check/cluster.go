package check

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
)

// checked is what is kept of one assessment.
type checked struct {
	findings   []assess.Finding
	unread     []string
	fromStatus int
	err        error
}

func (o *options) checkCluster(cmd *cobra.Command) (*Report, error) {
	if o.metricsQPS < 1 {
		return nil, errors.New("--metrics-qps must be 1 or more")
	}
	cluster, err := live.Connect(o.choice.Connection, &o.manager.Config, o.metricsQPS)
	if err != nil {
		return nil, err
	}
	progress := cli.NewProgress(cmd.ErrOrStderr(), "Checking HPAs", 0)
	defer progress.Stop()
	chosen, err := o.choice.Resolve(cmd.Context(), cluster)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	assessor := assess.Assessor{View: assess.Check, Stock: stock.NewPool(ctx, o.manager), Connection: cli.ConnectionFlags(cmd)}
	visit := func(ctx context.Context, namespace *live.Namespace, a *live.Autoscaler) checked {
		assessed, err := assessor.Assess(ctx, namespace.Observe(ctx, a, o.fresh))
		return checked{assessed.Findings, assessed.Unread, int(assessed.FromStatus.Load()), err}
	}
	report := &Report{Unchecked: chosen.Unread, hpas: chosen.Count}
	return report, live.Survey(ctx, cluster, chosen, progress, visit, func(c checked) error {
		report.Findings = append(report.Findings, c.findings...)
		report.Unchecked = append(report.Unchecked, c.unread...)
		report.FromStatus += c.fromStatus
		return c.err
	})
}
