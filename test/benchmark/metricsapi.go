package main

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
)

// metricsAPI answers from memory, with every workload on target, and notes when each was asked about.
type metricsAPI struct {
	mu          sync.Mutex
	byName      map[string]*series
	byNamespace map[string][]*series
	podSuffixes map[kind][]string
	// noise is the most by which each pod's CPU sample is off, as a share of it.
	noise float64

	queries, hanging, mostHanging int
}

type series struct {
	workload
	name   string
	labels map[string]string
	// loaded doubles the values, and hung keeps queries from being answered.
	loaded, hung bool
	// grown adds 8% to the memory, which is a real change within tolerance.
	grown bool
	// loadNext, if set, makes the series loaded after its next sample, and is told when.
	loadNext chan<- time.Time

	firstAsked, lastAsked time.Time
	// longestGap is the longest time between two queries, and lastLate the end of the last one of over a period and a second.
	longestGap time.Duration
	lastLate   time.Time
}

func newMetricsAPI() *metricsAPI {
	return &metricsAPI{byName: map[string]*series{}, byNamespace: map[string][]*series{}, podSuffixes: map[kind][]string{}}
}

func (m *metricsAPI) with(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *metricsAPI) each(workloads []workload, visit func(*series)) {
	m.with(func() {
		for _, w := range workloads {
			visit(m.byName[w.name()])
		}
	})
}

// add takes the pod names of a kind from its first workload.
func (m *metricsAPI) add(w workload, podSuffixes []string) {
	m.with(func() {
		s := &series{workload: w, name: w.name(), labels: w.kind.deployment(w.name(), 0).Spec.Template.Labels}
		m.byName[s.name], m.byNamespace[w.namespace] = s, append(m.byNamespace[w.namespace], s)
		if m.podSuffixes[w.kind] == nil {
			m.podSuffixes[w.kind] = podSuffixes
		}
	})
}

func (s *series) note(now time.Time) {
	if gap := now.Sub(s.lastAsked); !s.lastAsked.IsZero() {
		if s.longestGap = max(s.longestGap, gap); gap > period+time.Second {
			s.lastLate = now
		}
	}
	s.firstAsked, s.lastAsked = cmp.Or(s.firstAsked, now), now
}

// level is a series' value in percent of its target.
func (s *series) level(now time.Time) int64 {
	switch {
	case s.loaded:
		return 200
	case s.loadNext != nil:
		s.loaded = true
		s.loadNext <- now
		return 100
	default:
		return 100
	}
}

func (m *metricsAPI) serveUsage(w http.ResponseWriter, r *http.Request, _ http.Handler) {
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	list, now := &metricsv1beta1.PodMetricsList{}, time.Now()
	m.with(func() {
		m.queries++
		for _, s := range m.selected(r.PathValue("namespace"), selector) {
			if s.kind.readsResources() {
				s.note(now)
			}
			level := s.level(now)
			for _, suffix := range m.podSuffixes[s.kind] {
				list.Items = append(list.Items, metricsv1beta1.PodMetrics{
					ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: s.name + suffix, Labels: s.labels, CreationTimestamp: metav1.NewTime(now)},
					Timestamp:  metav1.NewTime(now), Window: metav1.Duration{Duration: time.Second}, Containers: m.usage(s, level),
				})
			}
		}
	})
	adapter.Resource.Write(w, r, list)
}

// selected answers without a scan, since every selector here is empty or lists values of the label "app".
func (m *metricsAPI) selected(namespace string, selector labels.Selector) []*series {
	requirements, _ := selector.Requirements()
	if len(requirements) == 0 {
		return m.byNamespace[namespace]
	}
	var found []*series
	for name := range requirements[0].Values() {
		if s := m.byName[name]; s != nil {
			found = append(found, s)
		}
	}
	return found
}

func (m *metricsAPI) setNoise(noise float64) { m.with(func() { m.noise = noise }) }

// usage is one pod's sample. At a level of 100 it is half of the requests, and a little more so that rounding down keeps it there.
func (m *metricsAPI) usage(s *series, level int64) []metricsv1beta1.ContainerMetrics {
	cpu, memory := float64(level)/100*(1+m.noise*(2*rand.Float64()-1)), float64(level)/100
	if s.grown {
		memory *= 1.08
	}
	container := func(name string, half float64) metricsv1beta1.ContainerMetrics {
		return metricsv1beta1.ContainerMetrics{Name: name, Usage: corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewScaledQuantity(int64(half*cpu*1e6), resource.Nano),
			corev1.ResourceMemory: *resource.NewQuantity(int64(half*memory*1024)<<10, resource.BinarySI),
		}}
	}
	if s.kind == small {
		return []metricsv1beta1.ContainerMetrics{container("app", 452)}
	}
	return []metricsv1beta1.ContainerMetrics{container("app", 452), container("proxy", 50)}
}

func (m *metricsAPI) serveExternal(w http.ResponseWriter, r *http.Request, next http.Handler) {
	var value *resource.Quantity
	hung := false
	m.with(func() {
		m.queries++
		if s := m.byName[r.PathValue("metric")]; s != nil {
			s.note(time.Now())
			value, hung = resource.NewMilliQuantity(100*podsPerWorkload*s.level(time.Now()), resource.DecimalSI), s.hung
		}
	})
	switch {
	case value == nil:
		next.ServeHTTP(w, r)
	case hung:
		m.with(func() { m.hanging++; m.mostHanging = max(m.mostHanging, m.hanging) })
		<-r.Context().Done()
		m.with(func() { m.hanging-- })
	default:
		adapter.External.Write(w, r, &externalv1beta1.ExternalMetricValueList{Items: []externalv1beta1.ExternalMetricValue{{Value: *value}}})
	}
}
