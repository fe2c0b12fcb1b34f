package check

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
)

// A namespace's objects are in memory only while it is checked.
const (
	concurrentNamespaces = 4
	concurrentHPAs       = 8
)

// survey is one check of a cluster.
type survey struct {
	cluster    *live.Cluster
	manager    *cli.Manager
	progress   *progressbar.ProgressBar
	connection []string

	mu     sync.Mutex
	report Report
}

func (o *options) checkCluster(cmd *cobra.Command) (*Report, error) {
	if o.metricsQPS < 1 {
		return nil, errors.New("--metrics-qps must be 1 or more")
	}
	cluster, err := live.Connect(o.choice.Connection, &o.manager.Config, o.metricsQPS)
	if err != nil {
		return nil, err
	}
	chosen, err := o.choice.Resolve(cmd.Context(), cluster)
	if err != nil {
		return nil, err
	}
	s := &survey{
		cluster: cluster, manager: o.manager, progress: newProgressBar(cmd.ErrOrStderr(), chosen.Count), connection: connectionFlags(cmd),
		report: Report{Findings: []Finding{}, Unchecked: chosen.Unread, hpas: chosen.Count},
	}
	namespaces, ctx := errgroup.WithContext(cmd.Context())
	namespaces.SetLimit(concurrentNamespaces)
	for _, group := range chosen.Groups {
		namespaces.Go(func() error { return s.checkNamespace(ctx, group) })
	}
	err = namespaces.Wait()
	_ = s.progress.Clear()
	return &s.report, err
}

// connectionFlags returns the flags that chose the cluster, so that a suggested command does not go to another. Tokens and passwords are left out.
func connectionFlags(cmd *cobra.Command) (words []string) {
	for _, name := range []string{"kubeconfig", "context", "cluster", "user", "server"} {
		if flag := cmd.Flag(name); flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return words
}

func newProgressBar(w io.Writer, hpas int) *progressbar.ProgressBar {
	return progressbar.NewOptions(hpas, progressbar.OptionSetWriter(w), progressbar.OptionSetVisibility(cli.TerminalWidth(w) > 0),
		progressbar.OptionSetDescription("Checking HPAs"), progressbar.OptionShowCount(), progressbar.OptionSetWidth(25),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
}

func (s *survey) checkNamespace(ctx context.Context, group live.Group) error {
	hpas, ctx := errgroup.WithContext(ctx)
	hpas.SetLimit(concurrentHPAs)
	controller := stock.Start(ctx, s.manager)
	namespace, chosen := group.Open(s.cluster)
	for _, a := range chosen {
		hpas.Go(func() error {
			o := namespace.Observe(ctx, a)
			findings, err := examine(ctx, o, controller, s.connection)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.report.Findings = append(s.report.Findings, findings...)
			s.report.Unchecked = append(s.report.Unchecked, o.Unread...)
			_ = s.progress.Add(1)
			return err
		})
	}
	return hpas.Wait()
}
