package tune

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/chart"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

const (
	// shortestLoad gives each half the time of the longest window.
	shortestLoad = 2 * time.Hour
	// The earlier half is judged after a lead-in, in which the count comes from the first one to what the load needs.
	longestLeadIn = time.Hour
	// maxParts is the most parts of the earlier half. A candidate must be within the limit in each, and so is likely to be later too.
	// Each is about a day or more, so that what is spent at one time of day may be saved at another.
	maxParts = 3
	day      = 24 * time.Hour
)

// problem is an HPA to tune, with what may be changed and how that is judged. It is immutable.
type problem struct {
	subject *simulate.Subject
	goal    goal
	effort
	// written is what the edits apply to, and today its scenario.
	written *unstructured.Unstructured
	today   *replay.Scenario
	targets []target
	knobs   []knob
	// labelKnob is looking ahead, for an HPA that stock runs until it gets the label. It may be nil.
	labelKnob *knob
	needs     needs
	// length is the time in which every metric has a value. Each half has half of that.
	length time.Duration
	// edges bound the parts of the earlier half.
	edges []time.Duration
	notes []string
}

func newProblem(s *simulate.Subject, g goal) (p *problem, err error) {
	m := measuredIn(s.Scenario)
	p = &problem{subject: s, goal: g, effort: thorough, length: m.length()}
	if p.length < shortestLoad {
		return nil, fmt.Errorf("%s, and tuning needs at least %s; two weeks are best", p.shortness(), chart.Length(shortestLoad))
	}
	half := (p.length / 2).Round(time.Minute)
	leadIn := min(longestLeadIn, half/4)
	parts := min(max(1, half/day), maxParts)
	for i := range parts {
		p.edges = append(p.edges, m.after((leadIn + (half-leadIn)/parts*i).Truncate(time.Second)))
	}
	p.edges = append(p.edges, m.after(half))

	p.written, err = editable(s)
	if err != nil {
		return nil, err
	}
	p.today, err = p.scenario(nil)
	if err != nil {
		return nil, err
	}
	if err := p.addTargets(); err != nil {
		return nil, err
	}
	return p, p.addKnobs(half)
}

func (p *problem) shortness() string {
	if p.length < p.subject.Scenario.Load.Length() {
		return "the load has a value of every metric for only " + chart.Length(p.length)
	}
	return "the load lasts only " + chart.Length(p.length)
}

// half is where the earlier half of the load ends.
func (p *problem) half() time.Duration { return p.edges[len(p.edges)-1] }

// addTargets also finds what the load needs.
func (p *problem) addTargets() error {
	var serving, spare, nearTarget []replay.Capacity
	var withoutCapacity []string
	for i, m := range p.today.Metrics {
		name := simulate.FullName(m.Metric)
		capacity, known := p.subject.CapacityOf(i)
		if known {
			serving = append(serving, capacity)
			spare = append(spare, tenths(9, capacity))
		}
		switch {
		case !m.SharedByPods():
			p.note("the target for %s is kept, because more pods may not lower it", name)
		case known:
			p.targets = append(p.targets, newTarget(i, m, capacity.PerPod, p.today.Settings.Spec.Up.Tolerance.Float()))
		default:
			flag := cli.Command("--capacity", name+"=QUANTITY")
			withoutCapacity = append(withoutCapacity, flag)
			p.note("the target for %s is kept; to tune it, say what one pod can serve with %s", name, flag)
		}
		if !known && m.SharedByPods() {
			nearTarget = append(nearTarget, tenths(11, replay.Capacity{Demand: m.Demand, PerPod: m.AtTarget(1)}))
		}
	}
	l := p.today.Load
	p.needs = needs{replay.PodsNeeded(l, serving), replay.PodsNeeded(l, spare), replay.PodsNeeded(l, nearTarget)}
	switch {
	case len(p.targets) > 0:
		return nil
	case len(withoutCapacity) > 0:
		return fmt.Errorf("overload is demand beyond what the pods can serve; say what one pod can serve with %s", withoutCapacity[0])
	default:
		return errors.New("it has only metrics that more pods may not lower, such as memory or one with a Value target, " +
			"so a replay cannot tell what another setting would do; add a metric such as CPU, or one with an AverageValue target")
	}
}

func tenths(n int, c replay.Capacity) replay.Capacity {
	c.PerPod = c.PerPod.Mul(exact.Of(n)).DivUp(exact.Of(10))
	if c.PerPod.Sign() == 0 {
		c.PerPod = exact.Of(1)
	}
	return c
}

// addKnobs takes the length of load that there is to choose on. It leaves out those that the cluster does not support.
func (p *problem) addKnobs(length time.Duration) error {
	for _, k := range knobsOf(p.today, length) {
		hpa, err := p.hpa([]edit{{k.path, k.values[0]}})
		if err != nil {
			return err
		}
		switch {
		case slices.Equal(k.path, lookAhead):
			p.addLookAhead(k)
		case p.subject.Supports(hpa, k.path.String()):
			p.knobs = append(p.knobs, k)
		}
	}
	return nil
}

func (p *problem) withKnob(k knob) *problem {
	q := *p
	q.knobs = append(slices.Clip(p.knobs), k)
	return &q
}

// isFlat reports whether no demand varies by more than a tenth in the earlier half.
func (p *problem) isFlat() bool {
	rows, _ := slices.BinarySearch(p.today.Load.Offsets, p.half())
	for _, t := range p.targets {
		var demands []int64
		for _, value := range t.metric.Demand[:rows] {
			if !value.Failed {
				demands = append(demands, value.Milli)
			}
		}
		if len(demands) > 0 && slices.Max(demands)-slices.Min(demands) > slices.Max(demands)/10 {
			return false
		}
	}
	return true
}

func (p *problem) note(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}
