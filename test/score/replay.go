package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

const (
	// A workload is overloaded while its load is over overloadRatio cores for each ready pod.
	overloadRatio = 1.1
	// A target is moved searchSteps times, and a cost within budgetSlack of the budget meets it.
	searchSteps, budgetSlack = 6, 1.003
	// hpasInARun is the most that the plugin replays at once.
	hpasInARun = 6
)

// variant is a way to tune an HPA. Its floor is minReplicas, as a share of the median load.
type variant struct {
	downWindow         int
	upTolerance, floor float64
}

// variants has the default first.
func variants() (all []variant) {
	for _, window := range []int{300, 60, 900, 3600} {
		all = append(all, variant{window, 0.1, 0}, variant{window, 0, 0})
	}
	if *onlyDefault {
		return all[:1]
	}
	return append(all, variant{300, 0, 1}, variant{300, 0, 1.4}, variant{60, 0, 1}, variant{60, 0, 1.4})
}

type hpa struct {
	variant
	// target is in cores.
	target float64
	// ours gives it what is being scored.
	ours bool
}

type outcome struct{ cost, minutesOverloaded float64 }

// within moves each variant's target towards the budget, and returns its fewest minutes overloaded within that.
func within(replay func([]hpa) ([]outcome, error), budget float64, ours bool) (least []float64, err error) {
	var hpas []hpa
	for _, v := range variants() {
		hpas, least = append(hpas, hpa{v, 0.95, ours}), append(least, math.Inf(1))
	}
	for range searchSteps {
		outcomes, err := replay(hpas)
		if err != nil {
			return least, err
		}
		for i, o := range outcomes {
			if o.cost <= budget*budgetSlack {
				least[i] = min(least[i], o.minutesOverloaded)
			}
			hpas[i].target *= o.cost / budget
		}
	}
	return least, nil
}

// replayed is the part of the plugin's report that is used.
type replayed struct {
	Runs []struct {
		Name          string          `json:"name"`
		FirstReplicas int32           `json:"firstReplicas"`
		Rescales      []hpav2.Rescale `json:"rescales"`
	} `json:"runs"`
}

func (l *load) replay(hpas []hpa) (outcomes []outcome, err error) {
	for some := range slices.Chunk(hpas, hpasInARun) {
		var manifests strings.Builder
		for i, h := range some {
			manifests.WriteString(l.manifest(i, h))
		}
		simulate := exec.Command(*plugin, "simulate", "-f-", "-ojson", "--load="+l.file, fmt.Sprint("--startup=", startup), fmt.Sprint("--replicas=", atLeastOne(l.first)))
		var notes strings.Builder
		simulate.Stdin, simulate.Stderr = strings.NewReader(manifests.String()), &notes
		text, err := simulate.Output()
		if err != nil {
			return nil, fmt.Errorf("%w: %s", err, &notes)
		}
		var report replayed
		if err := json.Unmarshal(text, &report); err != nil {
			return nil, err
		}
		for _, run := range report.Runs {
			outcomes = append(outcomes, l.judge(run.FirstReplicas, run.Rescales))
		}
	}
	return outcomes, nil
}

func atLeastOne(cores float64) int { return max(1, int(math.Ceil(cores))) }

func (l *load) manifest(index int, h hpa) string {
	annotation := ""
	if h.ours {
		annotation = fmt.Sprintf(`%s: "%.0f"`, annotations.LookAheadSeconds, startup.Seconds())
	}
	return fmt.Sprintf(`---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: h%[1]d, annotations: {%[2]s}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: h%[1]d}
  minReplicas: %[3]d
  maxReplicas: 2000
  behavior: {scaleDown: {stabilizationWindowSeconds: %[4]d}, scaleUp: {tolerance: "%[5]v"}}
  metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: %.0[6]fm}}}]
`, index, annotation, atLeastOne(h.floor*l.median), h.downWindow, h.upTolerance, 1000*h.target)
}

// judge takes a pod to be ready once the count has included it for a whole startup.
func (l *load) judge(count int32, rescales []hpav2.Rescale) (o outcome) {
	const lag = int(startup / step)
	counts, at := make([]int32, len(l.demand)), l.begins
	for i, demand := range l.demand {
		for ; len(rescales) > 0 && !rescales[0].Time.After(at); rescales = rescales[1:] {
			count = rescales[0].To
		}
		counts[i], at = count, at.Add(step)
		if i < lag {
			continue
		}
		o.cost += float64(count)
		if demand > overloadRatio*float64(slices.Min(counts[i-lag:i+1])) {
			o.minutesOverloaded += step.Minutes()
		}
	}
	return o
}
