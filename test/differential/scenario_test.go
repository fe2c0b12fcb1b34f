package differential

import (
	"math/rand/v2"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	stockdefaults "k8s.io/kubernetes/pkg/apis/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// incident is what happens to a workload in a scenario, besides a change of load.
type incident string

const (
	nothing        incident = "load alone"
	badSample      incident = "one bad sample"
	rollingUpdate  incident = "rolling update"
	brokenUpdate   incident = "broken update"
	idleCanary     incident = "idle canary"
	servingCanary  incident = "serving canary"
	podRestarts    incident = "container restarts"
	managerRestart incident = "manager restart"
	manualScale    incident = "manual scaling"
	flakyMetrics   incident = "flaky metrics"
	metricsOutage  incident = "metrics outage"
	nanSamples     incident = "NaN samples"
)

var incidents = []incident{
	nothing, badSample, rollingUpdate, brokenUpdate, idleCanary, servingCanary, podRestarts, managerRestart, manualScale,
	flakyMetrics, metricsOutage, nanSamples,
}

// signal is what the HPA measures. The load divides among the serving pods for all but memory.
type signal string

const (
	cpuSignal      signal = "CPU"
	requestsSignal signal = "requests"
	latencySignal  signal = "latency"
	queueSignal    signal = "queue"
	memorySignal   signal = "memory"
)

var signals = []signal{cpuSignal, requestsSignal, cpuSignal, latencySignal, cpuSignal, queueSignal, memorySignal}

const (
	scenarioLength = 20 * time.Minute
	// incidentAt is after the hold that begins with a new HPA.
	incidentAt = 6 * time.Minute
	// promotionAt is when a canary becomes the only revision, once its pods are ready.
	promotionAt = 13 * time.Minute
	// longestOutage is also how long NaN is sent. Flaky metrics answer one query in three, to the end.
	longestOutage = 8 * time.Minute
	// podTarget is each signal's target for one pod: a percentage of its request, or a plain value.
	podTarget = 50
)

// scenario is twenty minutes of one workload, which begins on target.
type scenario struct {
	Incident    incident
	Signal      signal
	HasBehavior bool
	// UpWindow is the behavior's scale-up window, in seconds.
	UpWindow int32
	Replicas int

	// The load is multiplied by Growth from GrowthAt on. For memory, it is each pod's usage that changes.
	Growth   float64
	GrowthAt time.Duration

	// A pod is pending for Pending, and then takes Startup to become ready, during which it uses StartupCPU.
	Pending, Startup time.Duration
	StartupCPU       float64
	// A pod of the new revision shows Burn on top of its load, for BurnFor after it is ready.
	Burn    float64
	BurnFor time.Duration
	// Limit is the most that a pod's sample can show, whatever its load.
	Limit float64

	// Size is the incident's share of the count: the surge, the canary, the pods that restart or send NaN,
	// or the count that is set. For an outage it is the share of longestOutage.
	Size float64
	// Unavailable is a rolling update's maxUnavailable. A broken revision's pods crash if Crashes is set, and else stay pending.
	Unavailable float64
	Crashes     bool
}

func either[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// newScenario goes through every pair of incident and signal in turn, and draws the rest.
func newScenario(seed uint64, index int) scenario {
	r := rand.New(rand.NewPCG(seed, uint64(index)))
	s := scenario{
		Incident: incidents[index%len(incidents)], Signal: signals[index%len(signals)], HasBehavior: r.IntN(3) == 0, Replicas: 3 + r.IntN(14),
		Growth: either(r, 1, 0.4, 0.8, 1.3, 1.6, 2.5), GrowthAt: incidentAt + time.Duration(r.IntN(20)-4)*15*time.Second,
		Pending: either(r, 5*time.Second, 20*time.Second), Startup: either(r, 10*time.Second, 30*time.Second, 90*time.Second),
		StartupCPU: either(r, 20.0, 100, 400), Limit: either(r, 100.0, 200, 10000),
		Size: either(r, 0.25, 0.5, 1), Unavailable: either(r, 0, 0.25), Crashes: r.IntN(2) == 0, UpWindow: either[int32](r, 0, 0, 20, 60),
	}
	if s.Incident == manualScale {
		s.Size = either(r, 0.1, 0.1, 0.5, 2)
	}
	if s.Signal == memorySignal {
		s.Growth = either(r, 1, 0.85, 0.85, 1.08, 1.2)
	}
	return s
}

func (s scenario) spec() hpav2.HorizontalPodAutoscalerSpec {
	spec := fixture.Spec("web", map[signal]autoscalingv2.MetricSpec{
		cpuSignal: fixture.CPU(podTarget), memorySignal: fixture.Resource(corev1.ResourceMemory, fixture.Utilization(podTarget)),
		requestsSignal: fixture.Pods(string(requestsSignal), "50"),
		latencySignal:  fixture.External(string(latencySignal), fixture.Value("50")),
		queueSignal:    fixture.External(string(queueSignal), fixture.Average("50")),
	}[s.Signal])
	spec.MinReplicas = new(int32(2))
	if s.HasBehavior {
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: stockdefaults.GenerateHPAScaleUpRules(nil), ScaleDown: stockdefaults.GenerateHPAScaleDownRules(nil)}
		spec.Behavior.ScaleUp.StabilizationWindowSeconds = &s.UpWindow
	}
	return spec
}

func (s scenario) hasCanary() bool { return s.Incident == idleCanary || s.Incident == servingCanary }

// metricsFail reports whether every query fails at that time.
func (s scenario) metricsFail(at time.Duration) bool {
	since := at - incidentAt
	switch s.Incident {
	case flakyMetrics:
		return since >= 0 && since/scrapeInterval%3 != 0
	case metricsOutage:
		return since >= 0 && since.Seconds() < s.Size*longestOutage.Seconds()
	default:
		return false
	}
}

// load returns the whole workload's load, in units of which one pod on target carries podTarget.
func (s scenario) load(at time.Duration) float64 {
	load := float64(s.Replicas * podTarget)
	if at >= s.GrowthAt {
		load *= s.Growth
	}
	return load
}
