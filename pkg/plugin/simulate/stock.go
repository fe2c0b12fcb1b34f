package simulate

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// findStock finds out whether stock runs the subject: by the flags if there are any, and otherwise by its cluster.
func (in *Input) findStock(cmd *cobra.Command, s *Subject) error {
	switch {
	case in.stock.Runs(s.Stored):
		s.stock, s.release = in.stock, in.stock
	case s.Runner == live.Stock && !cmd.Flags().Changed("stock"):
		// What the cluster has stored, its gates allow. Only what is to be added must suit its release.
		release, err := in.release()
		if err != nil {
			return fmt.Errorf("cannot read the cluster's version; give it with --kube-version: %w", err)
		}
		s.stock, s.release = in.stock, release
	default:
		return nil
	}
	admission := s.stock.AdmitNative(s.Stored)
	if len(admission.Refused) > 0 && s.Live == nil {
		return fmt.Errorf("%s: %s; %s", s.Label, admission.Refused[0].Message, admission.Refused[0].Fix)
	}
	for _, lack := range slices.Concat(admission.Refused, admission.Ignored) {
		cli.Note(cmd.ErrOrStderr(), "Note: %s: %s is left out, because %s does not act on it", s.Label, lack.Setting, s.release)
	}
	return nil
}

func (in *Input) release() (*stock.Cluster, error) {
	discovery, err := in.connection.ToDiscoveryClient()
	if err != nil {
		return nil, err
	}
	server, err := discovery.ServerVersion()
	if err != nil {
		return nil, err
	}
	return in.stock.OfRelease(server.GitVersion)
}

// ScenarioFor returns the subject's scenario for its HPA, or for a variant that has the same metrics.
func (s *Subject) ScenarioFor(hpa *hpav2.HorizontalPodAutoscaler) *replay.Scenario {
	scenario := *s.Scenario
	if s.stock != nil {
		hpa = s.stock.AdmitNative(hpa).HPA
		scenario.Config = new(*scenario.Config)
		scenario.Config.Algorithm = decision.Stock
	}
	scenario.Settings = scenario.Config.Settings(hpa, scenario.Load.Start)
	scenario.Metrics = slices.Clone(scenario.Metrics)
	for i := range scenario.Metrics {
		scenario.Metrics[i].Metric = &scenario.Settings.Spec.Metrics[i]
		scenario.Metrics[i].Delay = s.delayOf(&scenario, scenario.Metrics[i].Metric)
	}
	return &scenario
}

// Supports reports whether the subject's cluster acts on one setting of a variant of its HPA, such as a field's path.
func (s *Subject) Supports(hpa *hpav2.HorizontalPodAutoscaler, setting string) bool {
	if s.stock == nil {
		return true
	}
	admission := s.release.AdmitNative(hpa)
	return !slices.ContainsFunc(slices.Concat(admission.Refused, admission.Ignored), func(lack stock.Lack) bool { return lack.Setting == setting })
}

// Settings says in one line how the subjects were replayed.
func (in *Input) Settings(subjects []*Subject) string {
	text := fmt.Sprintf("Replayed with --startup=%s --metric-delay=%s %s.", cli.Duration(in.startup), cli.Duration(in.metricDelay), in.Manager)
	for _, s := range subjects {
		text += in.delays(s)
		if s.stock != nil {
			text += fmt.Sprintf(" The rules for %s are those of %s.", s.Label, s.release)
		}
	}
	return cli.Line(text)
}
