package faults

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

const renewDeadline = 3 * time.Second

var (
	clusterOptions = localcluster.Options{APIServer: localcluster.APIServerOptions{Gates: localcluster.AllGates}, Node: true, Metrics: localcluster.AdapterMetrics}
	quickFlags     = []string{
		"--horizontal-pod-autoscaler-sync-period=" + period.String(),
		"--kube-api-qps=200",
		"--leader-elect-lease-duration=4s",
		"--leader-elect-renew-deadline=" + renewDeadline.String(),
		"--leader-elect-retry-period=400ms",
	}
	// A high demand is above podCount and a low one below it. Each has a value outside min and max.
	highDemands, lowDemands = []int32{6, 8, 12}, []int32{1, 2, 3}
)

// manager is a controller manager behind a proxy of its own.
type manager struct {
	*localcluster.Manager
	*proxy
}

func startManager(t *testing.T, p *proxy, options localcluster.ManagerOptions) manager {
	t.Helper()
	options.Server, options.Flags = p.url, slices.Concat(quickFlags, options.Flags)
	if options.Build == localcluster.Ours {
		options.Gates = localcluster.AllGates
	}
	return manager{Manager: clustertest.StartManager(t, p.cluster, options), proxy: p}
}

func (m manager) exited() bool {
	select {
	case <-m.Exited():
		return true
	default:
		return false
	}
}

// revive does the kubelet's job. A manager exits when it loses its lease or its API server.
func (m manager) revive(t *testing.T) error {
	if !m.exited() {
		return nil
	}
	m.journal.add(event{kind: started, at: time.Now(), manager: m.name})
	return m.Restart(t.Context())
}

// world is a cluster with two HPAs for each metric source, one under high demand and one under low.
type world struct {
	*localcluster.Cluster
	journal  journal
	managers []manager

	mu        sync.RWMutex
	random    *rand.Rand
	workloads []*workload
}

func newWorld(t *testing.T, random *rand.Rand, managers []localcluster.ManagerOptions) *world {
	w := &world{Cluster: clustertest.Start(t, clusterOptions), random: random}
	for _, source := range []autoscalingv2.MetricSourceType{
		autoscalingv2.ResourceMetricSourceType, autoscalingv2.PodsMetricSourceType,
		autoscalingv2.ObjectMetricSourceType, autoscalingv2.ExternalMetricSourceType,
	} {
		for _, replicas := range []int32{minReplicas, maxReplicas} {
			added := newWorkload(t, w.Cluster, replicas)
			added.autoscale(t, source, int32(policyPeriod.Seconds()))
			w.workloads = append(w.workloads, added)
		}
	}
	w.interceptMetrics(w.answerSoundly)
	for i, options := range managers {
		options.LeaderElect, options.Flags = true, append(options.Flags, "--controllers=horizontalpodautoscaling")
		w.managers = append(w.managers, startManager(t, newProxy(t, w.Cluster, &w.journal, fmt.Sprintf("%s-%d", options.Build, i)), options))
		w.converge(t)
	}
	return w
}

func (w *world) interceptMetrics(interceptor adapter.Interceptor) {
	for _, api := range adapter.APIs() {
		w.Adapter.Intercept(api, interceptor)
	}
}

func (w *world) answerSoundly(response http.ResponseWriter, r *http.Request, next http.Handler) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	for _, candidate := range w.workloads {
		if candidate.namespace == r.PathValue("namespace") {
			response.Header().Set(demandHeader, strconv.Itoa(int(candidate.demand)))
		}
	}
	next.ServeHTTP(response, r)
}

// flip swaps high and low demand, so that half of the HPAs must scale up and half down.
func (w *world) flip() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, flipped := range w.workloads {
		choices := highDemands
		if flipped.demand > podCount {
			choices = lowDemands
		}
		flipped.setDemand(choices[w.random.IntN(len(choices))])
	}
}

// dice returns random numbers for concurrent use. However many are drawn, the seed still fixes
// the later scenarios and demands.
func (w *world) dice() func(n int) int {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(w.random.Uint64(), 0))
	return func(n int) int {
		mu.Lock()
		defer mu.Unlock()
		return random.IntN(n)
	}
}

// dawdle lets a fault strike at any point of a scale-up, a hold or a scale-down.
func (w *world) dawdle() {
	time.Sleep(time.Duration(w.random.Int64N(int64(window + period))))
}

// eventually keeps the managers running while it waits.
func (w *world) eventually(t *testing.T, check func() error) {
	t.Helper()
	clustertest.Eventually(t, func() error {
		for _, m := range w.managers {
			if err := m.revive(t); err != nil {
				return err
			}
		}
		return check()
	})
}

func (w *world) converge(t *testing.T) {
	t.Helper()
	for _, awaited := range w.workloads {
		w.eventually(t, func() error { return awaited.checkAt(t, clamp(awaited.demand)) })
	}
}

// roles returns the lease holder and, if there are two managers, the other.
func (w *world) roles(t *testing.T) (leader, standby manager) {
	t.Helper()
	w.eventually(t, func() error {
		for i, m := range w.managers {
			if m.name == w.journal.history().tenure().manager {
				leader, standby = m, w.managers[len(w.managers)-1-i]
				return nil
			}
		}
		return errors.New("no manager holds the lease")
	})
	return leader, standby
}
