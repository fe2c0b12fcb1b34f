// Package replay runs a load through an HPA's decisions in a closed loop: the count that one sync chooses serves the load that the next one sees.
package replay

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// The limits on one run.
const (
	MaxSyncs = 1_000_000
	MaxPods  = 10_000
)

// ErrTooManyPods ends a run that asks for more than MaxPods.
var ErrTooManyPods = fmt.Errorf("past the limit of %s pods", humanize.Comma(MaxPods))

// Scenario is a new HPA, its target and the load on that.
type Scenario struct {
	Config *scaling.Config
	// Settings are those at the load's start.
	Settings *scaling.Settings
	Load     *load.Load
	// Metrics has one entry for each of the HPA's.
	Metrics []Metric
	// Replicas is the first count. Those pods are ready from the start, and later ones after Startup.
	Replicas int32
	Startup  time.Duration
}

// Metric is one of an HPA's metrics, with its demand at each row of the load.
type Metric struct {
	*decision.Metric
	Demand []load.Value
	// Request is what a Utilization target is measured against in one pod, in thousandths.
	Request exact.Int
	// Limit is the most that one pod can show, in thousandths, or 0 if there is none.
	Limit int64
	// Delay is how old a sample is when the HPA reads it.
	Delay time.Duration
}

// Run is what happened in a scenario.
type Run struct {
	*Scenario
	// Rescales has the oldest first.
	Rescales []hpav2.Rescale
	// FirstRow is the row of the whole load with which a part of it starts.
	FirstRow int
	steps    []step
	holds    []hold
}

// Check refuses a scenario that is known to be past a limit before it runs.
func (s *Scenario) Check() error {
	if s.syncs() > MaxSyncs {
		return fmt.Errorf("the load lasts %s days, which at a sync every %s is past the limit of %s syncs; use a shorter load",
			cli.Figure(s.Load.Length().Hours()/24, false), cli.Duration(s.shortestPeriod()), humanize.Comma(MaxSyncs))
	}
	return checkCount(max(s.Replicas, s.Settings.Spec.Min))
}

// LongestDelay returns that of the metric with the oldest samples.
func (s *Scenario) LongestDelay() (longest time.Duration) {
	for _, m := range s.Metrics {
		longest = max(longest, m.Delay)
	}
	return longest
}

func (s *Scenario) shortestPeriod() time.Duration { return s.Config.PeriodAfter(s.Settings, nil) }

func (s *Scenario) syncs() int64 { return int64(s.Load.Length()/s.shortestPeriod()) + 1 }

func checkCount(replicas int32) error {
	if replicas > MaxPods {
		return fmt.Errorf("the count reaches %s, %w; check the load's unit, or lower maxReplicas", humanize.Comma(int64(replicas)), ErrTooManyPods)
	}
	return nil
}

// Run syncs as the controller does, from the load's first row to its last. Check must have passed.
func (s *Scenario) Run(ctx context.Context) (*Run, error) {
	run := &Run{Scenario: s, Rescales: []hpav2.Rescale{}}
	r := s.Start()
	r.onDecision = func(now time.Time) {
		run.recordHold(r.decidedAt, r.result.Decision)
		if r.result.Rescaled() {
			run.Rescales = append(run.Rescales, explain.RescaleOf(explain.Report{Result: r.result, HPASpec: &r.settings.HPASpec, Time: now}))
		}
	}
	if err := r.Until(ctx, s.Load.Length()); err != nil {
		return nil, err
	}
	run.steps = r.workload.steps
	return run, nil
}
