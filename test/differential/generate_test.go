package differential

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	stockdefaults "k8s.io/kubernetes/pkg/apis/autoscaling/v2"
	"pgregory.net/rapid"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// history is a generated life of one HPA.
type history struct {
	Flags    flags
	Spec     hpav2.HorizontalPodAutoscalerSpec
	Replicas int32
	Shape    podShape
	// NoSelector applies while the target is a Widget.
	NoSelector bool
	// Forgotten adds a second HPA on the first target, with its kind misspelt.
	Forgotten bool
	Steps     []step
}

// step is what changes between two periodic syncs. A nil or zero field changes nothing.
type step struct {
	// Load is each source's level in percent of a nominal target. Skew varies it between pods.
	Load *[sources]int
	Skew int
	// Extreme replaces the values of one source.
	Extreme *extreme
	// Broken starts an outage of the sources in its bits, which lasts BrokenFor steps.
	Broken, BrokenFor int
	Empty             bool

	// Pods describes the first pods anew. Surplus is how many more there are than the count asks for.
	Pods    *[]podState
	Surplus int32
	// Lag keeps the pods as they are, whatever the count.
	Lag bool
	// Rollout adds pods of a second revision, beyond the count.
	Rollout *rollout
	// Total adds an entry of that name, which repeats the pod's usage, to each sample.
	Total *string
	// ListsInit adds an entry for the init container, if the pods have one. It has memory only.
	ListsInit bool
	// NaN replaces the first item of each adapter's answer.
	NaN string
	// Nameless makes the items of the Pods metric name no pod.
	Nameless bool

	Manual  *int32
	Edit    *hpav2.HorizontalPodAutoscalerSpec
	Restart bool
	Fault   fault
}

type rollout struct {
	Pods []podState
	// Share is their load, in percent of the others'.
	Share int
}

type extreme struct {
	Source   int
	Quantity string
}

// The sources of load.
const (
	cpuSource = iota
	memorySource
	podsSource
	objectSource
	externalSource
	sources
)

var sourceNames = [sources]string{resourceAPI, resourceAPI, "rps", "hits", "queue"}

// drawer draws evenly. rapid's own integers lean toward the ends of their range, which would make every rare event common.
type drawer struct{ t *rapid.T }

func (d drawer) below(n int) int {
	// The multiplication maps 0 to 0, so shrinking still leads to the first choice and to fewer events.
	return int((rapid.Uint64().Draw(d.t, "") * 0x9E3779B97F4A7C15 >> 33) % uint64(n))
}

func (d drawer) chance(percent int) bool { return d.below(100) >= 100-percent }

func pick[T any](d drawer, choices ...T) T { return choices[d.below(len(choices))] }

func drawHistory(t *rapid.T) history {
	d := drawer{t}
	h := history{
		Flags: flags{
			Period:            pick(d, 15*time.Second, 15*time.Second, 6*time.Second, 30*time.Second, time.Minute),
			Window:            pick(d, 300*time.Second, 90*time.Second, 40*time.Second, time.Second) - time.Millisecond,
			CPUInitialization: pick(d, 5*time.Minute, time.Minute), ReadinessDelay: pick(d, 30*time.Second, 5*time.Second),
			Tolerance: pick(d, "0.1", "0.1", "0.05", "0.25", "0"),
		},
		Spec: drawSpec(d), Replicas: int32(1 + d.below(10)), Shape: drawShape(d), NoSelector: d.chance(15), Forgotten: d.chance(5),
	}
	// Half of the histories are calm, so that windows and policies get long stretches without a named difference.
	wild := d.chance(50)
	spec := h.Spec
	for i := range 20 + d.below(11) {
		s := drawStep(d, wild, i == 0)
		if d.chance(5) {
			spec = drawEdit(d, spec)
			s.Edit = new(spec)
		}
		h.Steps = append(h.Steps, s)
	}
	return h
}

func drawStep(d drawer, wild, first bool) step {
	s := step{Skew: pick(d, 0, 0, 1, 7, 30)}
	if first || d.chance(45) {
		s.Load = new([sources]int)
		level := drawLevel(d)
		for i := range s.Load {
			s.Load[i] = level
			if d.chance(30) {
				s.Load[i] = drawLevel(d)
			}
		}
	}
	if d.chance(30) {
		s.Pods = new([]podState)
		for range d.below(5) {
			*s.Pods = append(*s.Pods, drawPodState(d, wild))
		}
	}
	if d.chance(4) {
		s.Manual = new(int32(d.below(24)))
	}
	if d.chance(4) {
		s.Broken, s.BrokenFor, s.Empty = pick(d, 1<<sources-1, 1<<d.below(sources)), pick(d, 1, 1, 2, 8), d.chance(25)
	}
	if wild {
		drawTrouble(d, &s)
	}
	return s
}

func drawLevel(d drawer) int {
	return pick(d, 100, 0, 20, 50, 75, 89, 90, 95, 105, 110, 111, 125, 200, 400, d.below(300), d.below(300), d.below(100))
}

func drawTrouble(d drawer, s *step) {
	s.Lag, s.Restart, s.Nameless = d.chance(10), d.chance(2), d.chance(2)
	if d.chance(15) {
		s.Surplus = int32(d.below(9) - 3)
	}
	if d.chance(12) {
		s.Rollout = &rollout{Share: pick(d, 0, 0, 30, 100, 250)}
		state := pick(d, steadyPod, steadyPod, podState{Phase: corev1.PodPending, NoSample: true}, crashingPod)
		for range 1 + d.below(8) {
			s.Rollout.Pods = append(s.Rollout.Pods, state)
			if d.chance(15) {
				state = drawPodState(d, true)
			}
		}
	}
	if d.chance(3) {
		s.Total = new(pick(d, "", "POD"))
	}
	s.ListsInit = d.chance(10)
	if d.chance(4) {
		s.NaN = pick(d, adapterNaN, kedaNaN)
	}
	if d.chance(3) {
		s.Extreme = &extreme{d.below(sources), pick(d, "-1", "-250m", "1n", "300M", "9e15", "1e19", "1e30")}
	}
	switch d.below(60) {
	case 56:
		s.Fault.refused, s.Fault.applied = true, true
	case 57:
		s.Fault.unreadable = true
	case 58:
		s.Fault.refused = true
	case 59:
		s.Fault.rescaled = new(int32(d.below(8)))
	}
}

func drawSpec(d drawer) hpav2.HorizontalPodAutoscalerSpec {
	spec := fixture.Spec("web", drawMetrics(d)...)
	if d.chance(25) {
		spec.ScaleTargetRef = widgetRef("widget")
	}
	spec.Behavior = drawBehavior(d)
	return drawRange(d, spec)
}

func widgetRef(name string) autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{APIVersion: virtual.Widget.GroupVersion().String(), Kind: virtual.Widget.Kind, Name: name}
}

func drawEdit(d drawer, spec hpav2.HorizontalPodAutoscalerSpec) hpav2.HorizontalPodAutoscalerSpec {
	switch d.below(8) {
	case 0, 1, 2:
		spec.Behavior = drawBehavior(d)
		return spec
	case 3, 4:
		spec.Metrics = drawMetrics(d)
	case 5:
		spec.ScaleTargetRef = pick(d, fixture.Spec("web").ScaleTargetRef, fixture.Spec("other").ScaleTargetRef, widgetRef("widget"))
		return spec
	}
	return drawRange(d, spec)
}

func drawRange(d drawer, spec hpav2.HorizontalPodAutoscalerSpec) hpav2.HorizontalPodAutoscalerSpec {
	least := pick[int32](d, 1, 1, 2, 5)
	for _, m := range spec.Metrics {
		if (m.Object != nil || m.External != nil) && d.chance(40) {
			least = 0
		}
	}
	spec.MinReplicas, spec.MaxReplicas = &least, max(least, pick[int32](d, 20, 20, 12, 6, 3))
	return spec
}

func drawMetrics(d drawer) []autoscalingv2.MetricSpec {
	specs := make([]autoscalingv2.MetricSpec, pick(d, 1, 1, 1, 2, 2, 3))
	for i := range specs {
		utilization := fixture.Utilization(pick[int32](d, 50, 50, 35, 70, 120))
		name := pick(d, corev1.ResourceCPU, corev1.ResourceCPU, corev1.ResourceMemory)
		average := fixture.Average(map[corev1.ResourceName]string{corev1.ResourceCPU: "50m", corev1.ResourceMemory: "50Mi"}[name])
		whole := pick(d, fixture.Value("100"), fixture.Average("10"), fixture.Average("7500m"))
		switch d.below(8) {
		case 0, 1, 2:
			specs[i] = fixture.Resource(name, pick(d, utilization, utilization, average))
		case 3:
			specs[i] = fixture.Container(pick(d, "app", "app", "sidecar"), name, pick(d, utilization, average))
		case 4:
			specs[i] = fixture.Pods(sourceNames[podsSource], pick(d, "10", "9"))
		case 5:
			specs[i] = fixture.Object(sourceNames[objectSource], whole)
		default:
			specs[i] = fixture.External(sourceNames[externalSource], whole)
		}
	}
	return specs
}

// drawBehavior returns none, or one that may be partial, as the API server would default it.
func drawBehavior(d drawer) *hpav2.HorizontalPodAutoscalerBehavior {
	if !d.chance(70) {
		return nil
	}
	return &hpav2.HorizontalPodAutoscalerBehavior{
		ScaleUp: stockdefaults.GenerateHPAScaleUpRules(drawRules(d)), ScaleDown: stockdefaults.GenerateHPAScaleDownRules(drawRules(d)),
	}
}

func drawRules(d drawer) *autoscalingv2.HPAScalingRules {
	if !d.chance(80) {
		return nil
	}
	rules := &autoscalingv2.HPAScalingRules{}
	if d.chance(80) {
		rules.StabilizationWindowSeconds = new(pick[int32](d, 0, 0, 10, 30, 45, 60, 120, 300))
	}
	if d.chance(30) {
		rules.Tolerance = new(resource.MustParse(pick(d, "0", "0.02", "0.3", "1500m")))
	}
	if d.chance(40) {
		rules.SelectPolicy = new(pick(d, autoscalingv2.MinChangePolicySelect, autoscalingv2.MinChangePolicySelect,
			autoscalingv2.MaxChangePolicySelect, autoscalingv2.DisabledPolicySelect))
	}
	for range d.below(4) {
		policy := fixture.PodsPer(pick[int32](d, 1, 2, 4, 10), pick[int32](d, 15, 30, 60, 100, 600))
		if d.chance(50) {
			policy.Type, policy.Value = autoscalingv2.PercentScalingPolicy, pick[int32](d, 10, 25, 50, 80, 100, 300)
		}
		rules.Policies = append(rules.Policies, policy)
	}
	return rules
}
