package trouble

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// scenario is all that happens to a cluster. It is the same for both controllers.
type scenario struct {
	seed uint64
	// round varies the luck: the noise of samples, and which requests a trouble spares.
	round  int
	length time.Duration
	// adapterLatency is how long the custom and external metrics APIs take when nothing is wrong.
	adapterLatency time.Duration
	fleet          []group
	troubles       []trouble
}

// group is workloads that are alike, each with an HPA. They are numbered from first.
type group struct {
	name        string
	first, size int
	// spread gives each workload a namespace of its own. All others share one.
	spread bool
	kind   targetKind
	// startup is how long a container takes to get ready, and warmUpCPU what it uses meanwhile, in multiples of the target.
	startup   time.Duration
	warmUpCPU float64

	metrics  []metricKind
	min, max int32
	// behavior may be nil, and period zero.
	behavior  *behavior
	period    time.Duration
	ownedOnly bool
	extras    extras

	// load starts at time zero. Samples of it are off by up to noise.
	load  []loadStep
	noise float64
}

type targetKind string

const (
	deployment targetKind = "Deployment"
	widget     targetKind = "Widget"
)

// behavior has the default policy for a direction whose pods a minute are zero.
type behavior struct {
	upWindow, downWindow               time.Duration
	upPodsPerMinute, downPodsPerMinute int32
}

// loadStep takes the load to a new level, evenly over the ramp. Load is in replicas that would carry it exactly on target.
type loadStep struct {
	at, ramp time.Duration
	replicas float64
}

func (g *group) loadAt(now time.Duration) float64 {
	load := g.load[0].replicas
	for _, step := range g.load[1:] {
		switch elapsed := now - step.at; {
		case elapsed >= step.ramp:
			load = step.replicas
		case elapsed > 0:
			load += (step.replicas - load) * float64(elapsed) / float64(step.ramp)
		}
	}
	return load
}

func (g *group) names() []string {
	names := make([]string, g.size)
	for i := range names {
		names[i] = fmt.Sprint(g.name, "-", g.first+i)
	}
	return names
}

func (g *group) downWindow() time.Duration {
	if g.behavior == nil {
		return defaultWindow
	}
	return g.behavior.downWindow
}

func (s *scenario) troubleEnds() (end time.Duration) {
	for _, t := range s.troubles {
		end = max(end, t.until+t.lowFor)
	}
	return end
}

func (s scenario) clone() scenario {
	s.fleet, s.troubles = slices.Clone(s.fleet), slices.Clone(s.troubles)
	for i := range s.fleet {
		g := &s.fleet[i]
		g.metrics, g.load = slices.Clone(g.metrics), slices.Clone(g.load)
	}
	return s
}

// chance is a number from 0 to 1 that depends only on its arguments, so both controllers meet the same luck.
func chance(seed uint64, name string, number int64) float64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name))
	const golden = 0x9e3779b97f4a7c15
	return rand.New(rand.NewPCG(hash.Sum64()^seed*golden, uint64(number)*golden)).Float64()
}

// luck is chance that differs between rounds.
func (s *scenario) luck(name string, number int64) float64 {
	return chance(s.seed+uint64(s.round)<<32, name, number)
}

func clock(d time.Duration) string {
	return fmt.Sprintf("%d:%02d", d/time.Minute, d%time.Minute/time.Second)
}

func (s scenario) String() string {
	lines := []string{fmt.Sprintf("For %s, with adapters that take %s:", s.length, s.adapterLatency)}
	for _, g := range s.fleet {
		lines = append(lines, g.String())
	}
	for _, t := range s.troubles {
		lines = append(lines, t.String())
	}
	return strings.Join(lines, "\n  ")
}

func (g group) String() string {
	parts := []string{fmt.Sprintf("%s: %d %s on %q, %d to %d replicas", g.name, g.size, g.kind, g.metrics, g.min, g.max)}
	note := func(applies bool, format string, values ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, values...))
		}
	}
	note(g.spread, "a namespace each")
	note(true, "pods start in %s", g.startup)
	note(g.warmUpCPU > 0, "at %g times the CPU target", g.warmUpCPU)
	note(g.period > 0, "period %s", g.period)
	note(g.ownedOnly, "OwnerReferences")
	note(g.extras != extras{}, "annotations %+v", g.extras)
	if b := g.behavior; b != nil {
		note(true, "windows %s up and %s down", b.upWindow, b.downWindow)
		note(b.upPodsPerMinute > 0, "up by %d a minute", b.upPodsPerMinute)
		note(b.downPodsPerMinute > 0, "down by %d a minute", b.downPodsPerMinute)
	}
	note(true, "load %.1f", g.load[0].replicas)
	for _, step := range g.load[1:] {
		note(step.ramp == 0, "%.1f at %s", step.replicas, clock(step.at))
		note(step.ramp > 0, "to %.1f from %s to %s", step.replicas, clock(step.at), clock(step.at+step.ramp))
	}
	note(g.noise > 0, "samples ±%g%%", 100*g.noise)
	return strings.Join(parts, "; ")
}
