package simulate

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// findStock finds out whether stock runs the subject: by the flags if there are any, and otherwise by its cluster.
func (in *Input) findStock(cmd *cobra.Command, s *Subject) (notes []string, err error) {
	switch {
	case s.Custom:
	case in.stock.Assumed():
		s.release = in.stock
	case s.Live != nil:
		// What the cluster has stored, its gates allow. Only what is to be added must suit its release.
		if s.release, err = in.release(); err != nil {
			return nil, fmt.Errorf("cannot read the cluster's version; give it with --kube-version: %w", err)
		}
	}
	overruled := cmd.Flags().Changed("stock") && (in.stock.Assumed() || !in.MayLabel)
	if !in.stock.Runs(s.Stored) && (s.Runner != live.Stock || overruled) {
		return nil, nil
	}
	s.stock = in.stock
	admission := s.stock.AdmitNative(s.Stored)
	if len(admission.Refused) > 0 && s.Live == nil {
		return nil, fmt.Errorf("%s: %s; %s", s.Label, admission.Refused[0].Message, admission.Refused[0].Fix)
	}
	for _, lack := range slices.Concat(admission.Refused, admission.Ignored) {
		notes = append(notes, fmt.Sprintf("%s is left out, because %s does not act on it", lack.Setting, s.release))
	}
	return notes, nil
}

func (in *Input) readRelease() (*stock.Cluster, error) {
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

// UnderStock reports whether Kubernetes' own controller runs the subject.
func (s *Subject) UnderStock() bool { return s.stock != nil }

// NeedsLabel reports whether the subject lacks the label, and is not known to have kube-hpa's controller without it.
func (s *Subject) NeedsLabel() bool {
	return !s.Custom && served.ModeOf(s.Stored.Labels) != served.On && (s.UnderStock() || s.Runner != live.KubeHPA)
}

// ScenarioFor returns the subject's scenario for its HPA, or for a variant that has the same metrics.
// One that adds the label leaves stock for kube-hpa.
func (s *Subject) ScenarioFor(hpa *hpav2.HorizontalPodAutoscaler) *replay.Scenario {
	scenario := *s.Scenario
	if s.stock != nil {
		hpa = s.stock.AdmitNative(hpa).HPA
		scenario.Config = new(*scenario.Config)
		scenario.Config.Algorithm = decision.Stock
		if s.NeedsLabel() && served.ModeOf(hpa.Labels) == served.On {
			scenario.Config.Algorithm = decision.KubeHPA
		}
	}
	scenario.Settings = scenario.Config.Settings(hpa, scenario.Load.Start)
	scenario.Metrics = slices.Clone(scenario.Metrics)
	for i := range scenario.Metrics {
		scenario.Metrics[i].Metric = &scenario.Settings.Spec.Metrics[i]
		scenario.Metrics[i].Delay = s.delayOf(&scenario, scenario.Metrics[i].Metric)
	}
	return &scenario
}

// Supports reports whether the subject's API server keeps a field of a variant of its HPA, whichever controller runs that.
func (s *Subject) Supports(hpa *hpav2.HorizontalPodAutoscaler, path string) bool {
	if s.release == nil {
		return true
	}
	admission := s.release.AdmitNative(hpa)
	return !slices.ContainsFunc(slices.Concat(admission.Refused, admission.Ignored), func(lack stock.Lack) bool { return lack.Setting == path })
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
