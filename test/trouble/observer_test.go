package trouble

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const (
	// A workload is overloaded when its serving pods have more than this multiple of their target,
	// and oversized when it has more than this multiple of the replicas that it needs, and one more.
	// Both are well outside the tolerance, within which a controller may come to rest anywhere.
	overloadRatio = 1.2
	oversizeRatio = 1.25

	// A value in the status is true if the metric came this close to it, as a share of the target and of the value, within valueLifetime.
	valueSlack    = 0.1
	valueLifetime = 30 * time.Second
)

// timeline has a moment for each tick.
type timeline []moment

// timelines are by the name of the HPA.
type timelines map[string]timeline

// moment is what the users of one HPA see.
type moment struct {
	// needed is the count that the real load asks for.
	replicas, needed      int32
	overloaded, oversized bool
	// untruth is empty while the status is true.
	untruth untruth
	// inOutage is set while the cluster has no value of a metric to give. Only the exception for a long outage uses it.
	inOutage bool
	// allWarming is set while no pod that serves has been scraped since its warm-up.
	allWarming bool
}

type untruth string

const (
	wrongCount   untruth = "a wrong count"
	wrongValue   untruth = "a wrong value"
	missingValue untruth = "no value"
)

// observer watches a workload and its HPA's status. It knows the real load, and nothing of any controller.
type observer struct {
	timeline timeline
	recent   []truth
}

// truth is the range in which a workload's load can fairly be reported, in multiples of the target.
type truth struct {
	low, high float64
	// measurable is false while a controller has a reason to report no value.
	measurable bool
}

func (o *observer) observe(w *workload, now time.Duration) {
	replicas, pods, exists := w.target()
	load, serving := w.loadAt(now), w.serving()
	m := moment{
		replicas:   replicas,
		needed:     w.needed(load),
		allWarming: w.extras.warmUp > 0 && w.count(func(p *pod) bool { return w.serves(p) && now >= p.restarted+w.extras.warmUp+2*scrapeInterval }) == 0,
		overloaded: load > overloadRatio*float64(serving),
		oversized:  float64(replicas) > oversizeRatio*float64(w.needed(load))+1 || replicas > 0 && w.needed(load) == 0,
	}

	// A total may be divided by the replicas or by the pods, and an average may include pods that take no load.
	byReplicas, byPods := w.sampled/float64(max(1, replicas)), w.sampled/float64(max(1, pods))
	latest := truth{
		low: min(w.sampledPerPod, byReplicas, byPods), high: max(w.sampledPerPod, byReplicas, byPods),
		measurable: serving > 0 && !w.metricsInTrouble(now) && !w.podsAreHidden(now),
	}
	status := &w.world.HPAs.Peek(w.namespace, w.name).Status
	m.inOutage = !exists || w.world.serverIsAway()
	for _, kind := range w.metrics {
		latest.low *= w.reportedShare(kind.api(), now)
		m.inOutage = m.inOutage || w.failing[kind.api()] || w.hasNoSample(kind, now)
	}
	o.recent = append(o.recent, latest)
	if len(o.recent) > int((valueLifetime+w.slowestAnswer())/tick) {
		o.recent = o.recent[1:]
	}
	if exists && w.statusCanBeWritten(now) {
		m.untruth = o.check(status, replicas, len(w.metrics))
	}
	o.timeline = append(o.timeline, m)
}

// hasNoSample reports whether an answer for the metric would have no number for a ready pod, or no number at all.
func (w *workload) hasNoSample(kind metricKind, now time.Duration) bool {
	api := kind.api()
	if api == resourceAPI || kind == requestsPerPod {
		return w.count(func(p *pod) bool { return p.ready() && p.sample != nil && !w.spoils(api, p.name, now) }) == 0
	}
	return !slices.ContainsFunc(w.seriesOf(slices.Index(w.metrics, kind)), func(name string) bool { return !w.spoils(api, name, now) })
}

func (w *workload) spoils(api, item string, now time.Duration) bool {
	return slices.ContainsFunc([]troubleKind{metricsMissing, metricsNaN}, func(kind troubleKind) bool {
		t := w.troubleAt(now, kind, api)
		return t != nil && t.affects(w.world.seed, item)
	})
}

// slowestAnswer is how long a metrics API can keep every controller from knowing more than it did.
func (w *workload) slowestAnswer() (delay time.Duration) {
	for _, t := range w.troubles {
		switch t.kind {
		case metricsSlow:
			delay = max(delay, t.delay)
		case backendSlows:
			delay = max(delay, backendTimeout)
		case metricsHang:
			delay = max(delay, aggregationTimeout)
		}
	}
	return delay
}

// statusCanBeWritten is false while every write of the status fails. Whether it stays true is then luck.
func (w *workload) statusCanBeWritten(now time.Duration) bool {
	return !slices.ContainsFunc([]troubleKind{writesRefused, writesHang}, func(kind troubleKind) bool {
		t := w.troubleAt(now, kind, string(virtual.WriteStatus))
		return t != nil && t.level == 1
	})
}

// podsAreHidden reports whether no informer can know the pods, and so match them with their samples.
func (w *workload) podsAreHidden(now time.Duration) bool {
	return slices.ContainsFunc(w.troubles, func(t *trouble) bool {
		hides := slices.Contains([]troubleKind{watchStalls, cacheLags, watchRefused, undecodable, listsHang}, t.kind)
		return hides && t.covers("pods") && t.activeAt(now) || t.kind == etcdRestoredUnseen && now >= t.until
	})
}

func (w *workload) metricsInTrouble(now time.Duration) bool {
	return w.world.serverIsAway() || slices.ContainsFunc(w.troubles, func(t *trouble) bool {
		return t.activeAt(now) && slices.Contains([]troubleKind{metricsFail, metricsHang, metricsMissing, metricsNaN}, t.kind)
	})
}

func (o *observer) check(status *hpav2.HorizontalPodAutoscalerStatus, replicas int32, metrics int) untruth {
	// The status of a rescale has the old count as current, and the new one as desired.
	if replicas != status.CurrentReplicas && replicas != status.DesiredReplicas {
		return wrongCount
	}
	fair := o.recent[0]
	for _, t := range o.recent {
		fair = truth{low: min(fair.low, t.low), high: max(fair.high, t.high), measurable: fair.measurable && t.measurable}
	}
	for i := range metrics {
		value, shown := shownValue(status.CurrentMetrics, i)
		low, high := weightOf(i)*fair.low*(1-valueSlack)-valueSlack, weightOf(i)*fair.high*(1+valueSlack)+valueSlack
		switch {
		case !shown && fair.measurable:
			return missingValue
		case shown && (value < low || value > high):
			return wrongValue
		}
	}
	return ""
}

// shownValue is in multiples of the target.
func shownValue(metrics []autoscalingv2.MetricStatus, index int) (value float64, shown bool) {
	if index >= len(metrics) {
		return 0, false
	}
	var current autoscalingv2.MetricValueStatus
	switch m := metrics[index]; {
	case m.Resource != nil:
		current = m.Resource.Current
	case m.ContainerResource != nil:
		current = m.ContainerResource.Current
	case m.Pods != nil:
		current = m.Pods.Current
	case m.Object != nil:
		current = m.Object.Current
	case m.External != nil:
		current = m.External.Current
	}
	switch {
	case current.AverageUtilization != nil:
		return float64(*current.AverageUtilization) / targetUtilization, true
	case current.AverageValue != nil:
		return current.AverageValue.AsApproximateFloat64() / targetValue, true
	case current.Value != nil:
		return current.Value.AsApproximateFloat64() / targetValue, true
	default:
		return 0, false
	}
}
