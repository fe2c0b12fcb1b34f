package node

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/load"
)

const (
	// metrics-server drops a pod if a container has a zero CPU counter or no memory.
	initialCPUSeconds = 1
	idleBytes         = 1 << 20
	// An HPA rounds usage up to a millicore, so rounding errors in a counter must fall short.
	cpuMargin = 0.9999
)

// Stats is the kubelet's /metrics/resource, which metrics-server scrapes. A pod's load belongs to
// its first container, and the others are idle.
type Stats struct {
	load *load.Model

	mu             sync.Mutex
	scraped        time.Time
	podCPUSeconds  map[types.UID]float64
	nodeCPUSeconds float64
}

// NewStats returns Stats whose counters start now.
func NewStats(model *load.Model) *Stats {
	return &Stats{load: model, scraped: time.Now()}
}

func (s *Stats) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/metrics/resource" {
		http.Error(w, "this node is simulated and runs no containers", http.StatusNotFound)
		return
	}
	_, _ = w.Write(s.scrape())
}

// scrape charges the present load for the whole time since the last scrape, so that the shares
// in one window always add up to the demand.
func (s *Stats) scrape() []byte {
	cpu, memory := s.load.Shares("", load.CPU), s.load.Shares("", load.Memory)
	s.mu.Lock()
	defer s.mu.Unlock()
	page := &page{at: time.Now().Truncate(time.Millisecond)}
	elapsed := page.at.Sub(s.scraped).Seconds()
	counters := map[types.UID]float64{}
	nodeBytes := int64(idleBytes)
	for _, pod := range s.load.Pods("", labels.Everything()) {
		if pod.Spec.NodeName != Name || pod.Status.Phase != corev1.PodRunning {
			continue
		}
		cores, workingSet := cpu[cache.MetaObjectToName(pod)], memory[cache.MetaObjectToName(pod)]
		used := max(0, cores.AsApproximateFloat64()) * cpuMargin * elapsed
		counters[pod.UID] = s.podCPUSeconds[pod.UID] + used
		s.nodeCPUSeconds += used
		nodeBytes += page.addPod(pod, counters[pod.UID], workingSet.Value())
	}
	page.add("node", "", s.nodeCPUSeconds, nodeBytes)
	s.scraped, s.podCPUSeconds = page.at, counters
	return page.text.Bytes()
}

// page is one scrape in the Prometheus text format.
type page struct {
	text bytes.Buffer
	at   time.Time
}

// addPod returns the bytes that it reported.
func (p *page) addPod(pod *corev1.Pod, cpuSeconds float64, workingSet int64) (total int64) {
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool { return !isSidecar(c) })
	for _, container := range slices.Concat(pod.Spec.Containers, sidecars) {
		if workingSet <= 0 {
			workingSet = idleBytes
		}
		p.add("container", fmt.Sprintf("{container=%q,namespace=%q,pod=%q}", container.Name, pod.Namespace, pod.Name), cpuSeconds, workingSet)
		total += workingSet
		cpuSeconds, workingSet = 0, 0
	}
	return total
}

func (p *page) add(scope, series string, cpuSeconds float64, workingSet int64) {
	fmt.Fprintf(&p.text, "%s_cpu_usage_seconds_total%s %.9f %d\n", scope, series, initialCPUSeconds+cpuSeconds, p.at.UnixMilli())
	fmt.Fprintf(&p.text, "%s_memory_working_set_bytes%s %d %d\n", scope, series, workingSet, p.at.UnixMilli())
}
