package tune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

// fleetReport is the output of -o json for many HPAs.
type fleetReport struct {
	Least goal `json:"least"`
	// Items has the most to gain first, and the skipped ones last.
	Items []*item `json:"items"`
	Total total   `json:"total"`
	// Unchecked says what could not be read.
	Unchecked []string `json:"unchecked,omitempty"`
}

// item is one HPA of a fleet. It has a report unless it is skipped.
type item struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Kind is khpa for the custom kind.
	Kind           string `json:"kind,omitempty"`
	SkippedBecause string `json:"skippedBecause,omitempty"`
	*report
	// CoresPerPod is 0 if the pods request no CPU.
	CoresPerPod    float64       `json:"coresPerPod"`
	StartupSeconds float64       `json:"startupSeconds"`
	HeldUpBy       replay.Holder `json:"heldUpBy,omitempty"`
	Lowered        *lowered      `json:"lowered,omitempty"`
	// Load says how that was read.
	Load []string `json:"load,omitempty"`

	sketch *sketch
}

// total sums the items that are not skipped. Where one has no withLabel or no lowered, its after counts.
type total struct {
	Before    amounts `json:"before"`
	After     amounts `json:"after"`
	WithLabel amounts `json:"withLabel"`
	Lowered   amounts `json:"lowered"`
}

type amounts struct {
	CoreHours         float64 `json:"coreHours"`
	ReplicaHours      float64 `json:"replicaHours"`
	SecondsOverloaded float64 `json:"secondsOverloaded"`
}

func (a *amounts) add(f figures, coresPerPod float64) {
	a.CoreHours += f.ReplicaHours * coresPerPod
	a.ReplicaHours += f.ReplicaHours
	a.SecondsOverloaded += f.SecondsOverloaded
}

func (t *total) add(i *item) {
	if i.report == nil {
		return
	}
	t.Before.add(i.Before, i.CoresPerPod)
	t.After.add(i.After, i.CoresPerPod)
	t.WithLabel.add(cmp.Or(i.WithLabel, i.report).After, i.CoresPerPod)
	t.Lowered.add(cmp.Or(i.Lowered, &lowered{After: i.After}).After, i.CoresPerPod)
}

func (i *item) total() (t total) {
	t.add(i)
	return t
}

// compareGains puts the item first that can gain more, by any means. The figure of the goal comes before the others.
func (g goal) compareGains(a, b *item) int {
	gains := func(i *item) []float64 {
		if i.report == nil {
			return []float64{math.Inf(-1)}
		}
		t := i.total()
		cost := []float64{
			t.Before.CoreHours - min(t.WithLabel.CoreHours, t.Lowered.CoreHours),
			t.Before.ReplicaHours - min(t.WithLabel.ReplicaHours, t.Lowered.ReplicaHours),
		}
		if g == leastCost {
			return cost
		}
		return slices.Insert(cost, 0, t.Before.SecondsOverloaded-t.WithLabel.SecondsOverloaded)
	}
	return slices.Compare(gains(b), gains(a))
}

// failure is nil unless every HPA is skipped.
func (r *fleetReport) failure() error {
	if first := r.Items[0]; first.report == nil {
		return fmt.Errorf("no HPA could be tuned; %s/%s: %s", first.Namespace, first.title(), first.SkippedBecause)
	}
	return nil
}

func tuneFleet(ctx context.Context, fleet *simulate.Fleet, g goal, progress *cli.Progress) (*fleetReport, error) {
	r := &fleetReport{Least: g, Items: make([]*item, len(fleet.Members)), Unchecked: fleet.Unread}
	var workers errgroup.Group
	// One more waits for its load.
	workers.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for n, m := range fleet.Members {
		i := &item{Namespace: m.Namespace, Name: m.Name, CoresPerPod: m.Cores, StartupSeconds: m.Startup.Seconds()}
		if customkind.Is(m.HorizontalPodAutoscaler) {
			i.Kind = customkind.ShortName
		}
		r.Items[n] = i
		workers.Go(func() error {
			defer progress.Add(1)
			if err := i.tune(ctx, fleet, m, g); err != nil {
				i.SkippedBecause = strings.TrimPrefix(err.Error(), m.Name+": ")
			}
			return ctx.Err()
		})
	}
	err := workers.Wait()
	slices.SortStableFunc(r.Items, g.compareGains)
	for _, i := range r.Items {
		r.Total.add(i)
	}
	return r, err
}

func (i *item) tune(ctx context.Context, fleet *simulate.Fleet, m *simulate.Member, g goal) error {
	subject, notes, err := fleet.Load(ctx, m)
	if err != nil {
		return err
	}
	p, err := newProblem(subject, g)
	if err != nil {
		return err
	}
	a, err := p.adviseBriefly(ctx)
	if err != nil {
		return err
	}
	lowered, err := p.lowerLimits(ctx, a.result)
	if err != nil {
		return err
	}
	r, err := newReport(p, a)
	if err != nil {
		return err
	}
	r.Notes, i.Load = append(r.Notes, m.Notes...), notes
	i.report, i.Lowered, i.HeldUpBy, i.sketch = r, lowered, mainHolder(a.before), p.sketchOf(a)
	return nil
}
