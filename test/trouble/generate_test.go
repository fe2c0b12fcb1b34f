package trouble

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// isCrowded picks the scenarios that have hundreds of HPAs. They take most of the test's time.
func isCrowded(seed uint64) bool { return seed%50 == 0 }

// webhookTimeouts are the default and the longest.
var webhookTimeouts = []time.Duration{10 * time.Second, 30 * time.Second}

type generator struct {
	*rand.Rand
	crowded bool
	// The load changes and the trouble begins around the incident, so that they often meet.
	incident, duration time.Duration
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) percent(odds int) bool { return g.IntN(100) < odds }

// between returns a whole number of ticks.
func (g *generator) between(from, to time.Duration) time.Duration {
	return (from + time.Duration(g.Int64N(int64(to-from)+1))).Truncate(tick)
}

func generate(seed uint64) scenario {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, seed)), crowded: isCrowded(seed)}
	g.incident = g.between(30*time.Second, 90*time.Second)
	g.duration = g.between(30*time.Second, oneOf(g, 2*time.Minute, 4*time.Minute, 8*time.Minute))
	s := scenario{seed: seed, adapterLatency: oneOf(g, 10*time.Millisecond, 50*time.Millisecond, 200*time.Millisecond)}
	if g.crowded {
		g.incident, g.duration = 30*time.Second, g.between(time.Minute, 2*time.Minute)
		s.fleet = g.crowd()
	} else {
		s.fleet = g.few()
	}
	for range oneOf(g, 1, 1, 2, 2, 3) {
		s.troubles = append(s.troubles, g.trouble(s.fleet))
	}
	slices.SortStableFunc(s.troubles, func(a, b trouble) int { return cmp.Compare(a.from, b.from) })

	// The end leaves time for the longest window to pass after the trouble.
	var window time.Duration
	for _, group := range s.fleet {
		window = max(window, group.downWindow())
	}
	s.length = max(s.troubleEnds(), g.incident+g.duration) + window + 90*time.Second
	return s
}

func (g *generator) few() (fleet []group) {
	for _, name := range []string{"web", "api", "jobs"}[:oneOf(g, 1, 1, 1, 2, 2, 3)] {
		fleet = append(fleet, g.group(name, oneOf(g, 1, 1, 1, 1, 1, 2)))
	}
	return fleet
}

// crowd is one large namespace, many small ones, or both.
func (g *generator) crowd() []group {
	large := g.group("large", oneOf(g, 50, 100, 150, 300))
	small := g.group("small", oneOf(g, 50, 100, 150, 300))
	lone := g.group("lone", 1)
	large.spread, small.spread, lone.spread = false, true, true
	return oneOf(g, []group{large, lone}, []group{small, lone}, []group{large, small, lone})
}

func (g *generator) group(name string, size int) group {
	w := group{
		name: name, size: size, spread: g.percent(30), kind: oneOf(g, deployment, deployment, deployment, widget),
		startup: oneOf(g, 6*time.Second, 15*time.Second, 30*time.Second, time.Minute), warmUpCPU: oneOf(g, 0, 0.5, 2, 4),
		metrics: []metricKind{oneOf(g, cpu, cpu, cpu, containerCPU, memory, requestsPerPod, requestsPerPod, objectValue, objectAverage, externalValue, externalAverage, externalAverage)},
		min:     oneOf[int32](g, 1, 1, 2), max: oneOf[int32](g, 12, 20, 40), ownedOnly: g.percent(10), noise: oneOf(g, 0, 0, 0.01, 0.04, 0.25),
	}
	second := oneOf(g, cpu, requestsPerPod, externalAverage)
	if g.percent(20) && second != w.metrics[0] {
		w.metrics = append(w.metrics, second)
	}
	if w.metrics[0].isTotal() && len(w.metrics) == 1 && g.percent(40) {
		w.min = 0
	}
	if g.crowded || g.percent(60) {
		w.behavior = g.behavior()
	}
	if g.percent(20) {
		w.period = time.Second * oneOf[time.Duration](g, 1, 5, 5, 10, 10, 15, 15, 30, 30, 60)
	}
	if g.crowded && w.period > 0 && w.period < 10*time.Second {
		w.size = min(w.size, 100)
	}
	if g.crowded {
		w.startup, w.max = min(w.startup, 15*time.Second), 8
	}
	w.load = g.load(&w)
	return w
}

func (g *generator) behavior() *behavior {
	if g.crowded {
		return &behavior{downWindow: oneOf(g, 0, 30*time.Second)}
	}
	return &behavior{
		upWindow: oneOf(g, 0, 0, 0, 30*time.Second, time.Minute), downWindow: oneOf(g, 0, 30*time.Second, time.Minute, 2*time.Minute, defaultWindow),
		upPodsPerMinute: oneOf[int32](g, 0, 0, 0, 4), downPodsPerMinute: oneOf[int32](g, 0, 0, 0, 1, 4),
	}
}

func (g *generator) load(w *group) []loadStep {
	level := func() float64 {
		if w.min == 0 && g.percent(35) {
			return 0
		}
		// Low loads are likelier, and a few are more than the HPA may serve.
		highest := oneOf(g, 0.5, 0.5, 0.5, 1.1) * float64(w.max)
		return math.Round(10*math.Pow(highest, g.Float64())) / 10
	}
	steps := []loadStep{{replicas: max(1, level())}}
	at := g.between(g.incident-20*time.Second, g.incident+g.duration/2)
	for range oneOf(g, 0, 1, 1, 1, 2, 2) {
		step := loadStep{at: at, ramp: oneOf(g, 0, 0, time.Minute), replicas: level()}
		steps = append(steps, step)
		at += step.ramp + g.between(30*time.Second, g.duration+time.Minute)
	}
	return steps
}

func (g *generator) trouble(fleet []group) trouble {
	victim := oneOf(g, fleet...)
	t := trouble{from: g.between(g.incident, g.incident+g.duration/2), share: 1, level: 1}
	t.until = max(t.from+tick, g.between(g.incident+g.duration*3/4, g.incident+g.duration))
	switch family := g.IntN(100); {
	case g.crowded && g.percent(30), g.percent(2):
		g.loadTrouble(&t, &victim)
		return t
	case g.crowded && g.percent(40):
		g.slowTrouble(&t)
	case family < 30:
		g.metricTrouble(&t, &victim)
	case family < 42:
		g.writeTrouble(&t)
	case family < 60:
		g.watchTrouble(&t, &victim)
		return t
	case family < 70:
		t.kind, t.delay = noLeader, oneOf(g, 0, 0, 0, time.Hour, time.Minute, -time.Hour)
		t.until = t.from + oneOf(g, tick, 18*time.Second)
		return t
	default:
		g.workloadTrouble(&t, &victim)
	}
	t.group = oneOf(g, "", victim.name)
	if g.crowded {
		t.share = oneOf(g, 0.1, 0.5, 1, 1)
	}
	return t
}

// loadTrouble is mild enough for stock's rates. A backend that is too small is so from the start, in half of the scenarios.
func (g *generator) loadTrouble(t *trouble, victim *group) {
	t.kind, t.subject, t.from = oneOf(g, backendQuota, backendSlows, levelFull), victim.metrics[0].api(), oneOf(g, 0, t.from)
	switch t.kind {
	case backendQuota:
		t.delay = time.Second / oneOf[time.Duration](g, 10, 25, 25, 50)
	case backendSlows:
		t.delay = oneOf[time.Duration](g, 50, 150, 150, 400) * time.Millisecond
	case levelFull:
		t.subject, t.delay = "", time.Second/oneOf[time.Duration](g, 20, 50, 100)
	}
}

// slowTrouble is what makes a crowd compete for workers, slots and rate limits.
func (g *generator) slowTrouble(t *trouble) {
	t.kind, t.delay = metricsSlow, oneOf(g, 500*time.Millisecond, time.Second, 3*time.Second)
	if g.percent(30) {
		t.kind, t.subject, t.delay = writesHang, string(virtual.WriteScale), oneOf(g, webhookTimeouts...)
	}
}

func (g *generator) metricTrouble(t *trouble, victim *group) {
	t.kind = oneOf(g, metricsFail, metricsFail, metricsSlow, metricsHang, metricsMissing, metricsNaN)
	t.subject = oneOf(g, "", oneOf(g, victim.metrics...).api())
	if t.kind == metricsSlow {
		t.delay = oneOf(g, 500*time.Millisecond, 3*time.Second, 10*time.Second, 40*time.Second)
	} else {
		t.level = oneOf(g, 0.2, 0.5, 0.7, 1, 1)
	}
	if t.kind != metricsSlow && t.level == 1 {
		t.lowFor = oneOf(g, 0, time.Minute)
	}
}

func (g *generator) writeTrouble(t *trouble) {
	t.kind, t.level = oneOf(g, writesRefused, writesHang, answersLost), oneOf(g, 0.5, 1, 1)
	t.subject = string(oneOf(g, "", virtual.WriteScale, virtual.WriteScale, virtual.WriteStatus))
	if t.kind == writesHang {
		t.delay = oneOf(g, webhookTimeouts...)
	}
}

func (g *generator) watchTrouble(t *trouble, victim *group) {
	t.kind = oneOf(g, watchStalls, cacheLags, cacheLags, watchRefused, undecodable, undecodable, listsHang, serverAway, etcdRestored, etcdRestoredUnseen)
	if slices.Contains([]troubleKind{watchStalls, cacheLags, watchRefused, undecodable, listsHang}, t.kind) {
		target := map[targetKind]string{deployment: "deployments", widget: "widgets"}[victim.kind]
		t.subject = oneOf(g, "", target, target, target, "hpas", "pods", "replicasets", "statefulsets", "crds")
	}
}

func (g *generator) workloadTrouble(t *trouble, victim *group) {
	t.kind = oneOf(g, targetReset, targetReset, targetRecreated, allRecreated, hpaRecreated,
		targetParked, copyParked, rollout, brokenRollout, idleCanary, containersRestart, containersRestart, sidecarsCrash)
	switch t.kind {
	case targetReset:
		t.until, t.replicas = t.from, oneOf(g, 1, 1, 3, victim.max)
	case targetRecreated:
		t.until, t.replicas = t.from+oneOf(g, tick, tick, 30*time.Second), oneOf[int32](g, 1, 3)
	case allRecreated:
		t.until, t.replicas = t.from+tick, oneOf[int32](g, 1, 3)
	case targetParked:
		t.replicas = oneOf[int32](g, 1, 3)
	case rollout, hpaRecreated:
		t.until = t.from
	case containersRestart:
		t.until, t.level = t.from, oneOf(g, 0.25, 0.5, 1)
	case sidecarsCrash:
		t.level = oneOf(g, 0.5, 1)
	}
}
