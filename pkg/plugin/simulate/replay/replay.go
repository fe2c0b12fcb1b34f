// Package replay runs a load through an HPA's decisions in a closed loop: the count that one sync chooses serves the load that the next one sees.
package replay

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// The limits on one run. MaxPodSyncs is on its syncs times its highest count.
const (
	MaxSyncs    = 1_000_000
	MaxPods     = 10_000
	MaxPodSyncs = 500_000_000
)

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
}

// Run is what happened in a scenario.
type Run struct {
	*Scenario
	// Rescales has the oldest first.
	Rescales []hpav2.Rescale
	steps    []step
}

// Check refuses a scenario that is known to be past a limit before it runs.
func (s *Scenario) Check() error {
	if s.syncs() > MaxSyncs {
		return fmt.Errorf("the load lasts %s days, which at a sync every %s is past the limit of %s syncs; use a shorter load",
			cli.Figure(s.Load.Length().Hours()/24, false), cli.Duration(s.shortestPeriod()), humanize.Comma(MaxSyncs))
	}
	return s.checkCount(max(s.Replicas, s.Settings.Spec.Min))
}

func (s *Scenario) shortestPeriod() time.Duration { return s.Config.PeriodAfter(s.Settings, nil) }

func (s *Scenario) syncs() int64 { return int64(s.Load.Length()/s.shortestPeriod()) + 1 }

func (s *Scenario) checkCount(replicas int32) error {
	if limit := min(MaxPods, MaxPodSyncs/s.syncs()); int64(replicas) > limit {
		return fmt.Errorf("the count reaches %s, past the limit of %s pods for a load of this length; check the load's unit, or lower maxReplicas",
			humanize.Comma(int64(replicas)), humanize.Comma(limit))
	}
	return nil
}

// Run syncs as the controller does, from the load's first row to its last. Check must have passed.
func (s *Scenario) Run(ctx context.Context) (*Run, error) {
	run := &Run{Scenario: s, Rescales: []hpav2.Rescale{}}
	w := newWorkload(s)
	observer := observe.Observer{Targets: w, Pods: w, Metrics: w}
	settings, features := s.Settings, s.Config.Features
	grid := scaling.Grid{Epoch: s.Load.Start, Global: s.Config.SyncPeriod}
	end := s.Load.Start.Add(s.Load.Length())
	history := decision.NewHistory(decision.FromCreation)
	// An HPA that may scale to zero is taken to have put its target there.
	status := explain.MarkScaledToZero(&explain.Status{}, s.Replicas == 0 && settings.Spec.Min == 0, s.Load.Start)

	for now := s.Load.Start; !now.After(end) && ctx.Err() == nil; {
		w.advance(now)
		settings = settings.At(now)
		in := &decision.Input{Spec: settings.Spec, Began: now, Now: now, ScaledToZero: features.ScaledToZero(status)}
		observer.Observe(ctx, &settings.Claim, in)
		result := decision.Assume(decision.Decide(in, history), now)
		history.Advance(in, result)
		if result.Rescaled() {
			if err := s.checkCount(result.Desired); err != nil {
				return nil, err
			}
			report := explain.Report{Result: result, HPASpec: &settings.HPASpec, Time: now}
			status = features.Render(status, report)
			run.Rescales = append(run.Rescales, explain.RescaleOf(report))
			w.resize(result.Desired)
		}
		now = settings.NoLaterThanPauseEnds(now, grid.Next(now, s.Config.PeriodAfter(settings, &result), 0))
	}
	w.advance(end)
	run.steps = w.steps
	return run, ctx.Err()
}
