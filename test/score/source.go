package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/steady"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// This file compares a source with a plain HPA. The plugin's replay has no chance in it, and chance is what makes a fast signal costly.

const (
	quickStartup = 15
	// A pod serves requestsPerCore in a second, which arrive at random.
	requestsPerCore = 40
	// A plain HPA reads a rate over plainWindow seconds at each plainPeriod. That is 30 s old on average, with no delay for a scrape.
	plainWindow, plainPeriod = 60, 15
	// While nothing changes, a source's HPA is decided only at each idlePeriod, which saves most of the time.
	idlePeriod = 5
)

// traffic has the true load at each second, and what each kind of HPA would measure then, in pods.
type traffic struct {
	median                float64
	demand, plain, source []float64
	margins               []int32
}

func newTraffic(demand []float64, requestsPerPod float64, seed uint64) *traffic {
	t := &traffic{demand: demand, median: slices.Sorted(slices.Values(demand))[len(demand)/2]}
	random, counter := rand.New(rand.NewPCG(seed, seed)), []float64{0}
	var average steady.Average
	for second, pods := range demand {
		arrived := poisson(random, pods*requestsPerPod)
		counter = append(counter, counter[second]+arrived)
		window := min(plainWindow, second+1)
		run := average.Add(time.Unix(int64(second), 0), arrived, steady.OfRates)
		t.plain = append(t.plain, (counter[second+1]-counter[second+1-window])/float64(window)/requestsPerPod)
		t.source, t.margins = append(t.source, run.Mean()/requestsPerPod), append(t.margins, run.MarginPercent())
	}
	return t
}

// poisson is normal from where the two no longer differ.
func poisson(random *rand.Rand, mean float64) (count float64) {
	if mean > 100 {
		return math.Round(mean + math.Sqrt(mean)*random.NormFloat64())
	}
	for at := random.ExpFloat64(); at < mean; at += random.ExpFloat64() {
		count++
	}
	return count
}

func (l *load) traffic() *traffic {
	var demand []float64
	for _, cores := range l.demand {
		demand = append(demand, slices.Repeat([]float64{cores}, int(step/time.Second))...)
	}
	t := newTraffic(demand, requestsPerCore, 1)
	t.median = l.median
	return t
}

func (t *traffic) replay(hpas []hpa) (outcomes []outcome, _ error) {
	for _, h := range hpas {
		outcomes = append(outcomes, t.run(h))
	}
	return outcomes, nil
}

func (t *traffic) specOf(h hpa) *decision.Spec {
	object := &hpav2.HorizontalPodAutoscaler{Spec: fixture.Spec("web", fixture.External("requests", fixture.Average(fmt.Sprintf("%.0f", 1000*h.target))))}
	if h.ours {
		object.ObjectMeta = metav1.ObjectMeta{Annotations: map[string]string{annotations.SyncPeriodSeconds: "1"}}
	}
	double := fixture.PodsPer(100, plainPeriod)
	double.Type = "Percent"
	behavior := &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: fixture.Rules(0, fixture.PodsPer(4, plainPeriod), double), ScaleDown: fixture.Rules(int32(h.downWindow), double)}
	behavior.ScaleUp.Tolerance = new(resource.MustParse(fmt.Sprint(h.upTolerance)))
	object.Spec.MinReplicas, object.Spec.MaxReplicas, object.Spec.Behavior = new(int32(atLeastOne(h.floor*t.median))), 2000, behavior
	config := scaling.DefaultConfig()
	return config.Settings(object, time.Time{}).Spec
}

// run is the closed loop. A source starts with nothing, and a plain HPA once its first rate is complete.
func (t *traffic) run(h hpa) (o outcome) {
	signal, history := t.plain, decision.NewHistory(decision.FromCreation)
	if h.ours {
		signal = t.source
	}
	count := int32(atLeastOne(t.demand[0] / h.target))
	in := &decision.Input{Spec: t.specOf(h), Readings: make([]decision.Reading, 1)}
	recent := slices.Repeat([]int32{count}, quickStartup+1)
	var last [3]float64
	for second := range t.demand {
		pods := signal[second] / h.target
		state := [...]float64{math.Ceil(pods), float64(count), math.Floor(10 * pods / float64(count))}
		if h.ours {
			in.Readings[0].MarginPercent = t.margins[second]
		}
		if second%plainPeriod == 0 && second >= plainWindow || h.ours && (state != last || second%idlePeriod == 0) {
			last, in.Now = state, time.Unix(int64(second), 0)
			in.Began, in.Replicas, in.StatusReplicas, in.Readings[0].Value = in.Now, count, count, exact.Of(int64(1e6*signal[second]))
			r := decision.Result{Decision: decision.Decide(in, history), Outcome: decision.Outcome{At: in.Now}}
			if r.Desired != count {
				r.Write, count = decision.Applied, r.Desired
			}
			history.Advance(in, r)
		}
		recent[second%len(recent)] = count
		o.cost += float64(count)
		if t.demand[second] > overloadRatio*float64(slices.Min(recent)) {
			o.minutesOverloaded += 1.0 / 60
		}
	}
	return o
}
