package faults

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

func killLeader(t *testing.T, w *world) {
	handOver(t, w, func(leader manager) { leader.Kill() })
}

func stopLeader(t *testing.T, w *world) {
	handOver(t, w, func(leader manager) { clustertest.Must(t, leader.Stop()) })
}

func handOver(t *testing.T, w *world, end func(leader manager)) {
	w.flip()
	w.dawdle()
	leader, standby := w.roles(t)
	end(leader)
	standby.awaitLease(t)
}

func (m manager) awaitLease(t *testing.T) {
	t.Helper()
	clustertest.Eventually(t, func() error {
		if holder := m.journal.history().tenure().manager; holder != m.name {
			return errors.Join(fmt.Errorf("the lease is with %q, not %s", holder, m.name), m.revive(t))
		}
		return nil
	})
}

// pauseLeader wakes the old leader to a demand that the new one cannot see yet. Leader election
// takes renewDeadline to notice the loss, and for that long only the old leader has cause to write.
func pauseLeader(t *testing.T, w *world) {
	leader, standby := w.roles(t)
	clustertest.Must(t, leader.Pause())
	defer standby.tamperWith(func(c call) (*http.Response, error) {
		if strings.HasSuffix(c.APIGroup, "metrics.k8s.io") {
			return c.refuse(http.StatusServiceUnavailable)
		}
		return c.forward()
	})()
	standby.awaitLease(t)
	w.flip()
	clustertest.Must(t, leader.Resume())
	leader.awaitExit(t)
}

func (m manager) awaitExit(t *testing.T) {
	t.Helper()
	select {
	case <-m.Exited():
	case <-time.After(clustertest.Timeout):
		t.Fatalf("%s is still running", m.name)
	}
}

func crashAfterScaleWrite(t *testing.T, w *world) {
	var writes atomic.Int32
	fatal := 1 + w.random.IntN(len(w.workloads))
	for _, m := range w.managers {
		defer m.tamperWith(m.crashAtScaleWrite(fatal, &writes))()
	}
	w.flip()
	w.awaitHits(t, &writes, fatal)
}

// crashAtScaleWrite kills the manager when the nth scale write is stored but not yet answered.
func (m manager) crashAtScaleWrite(n int, writes *atomic.Int32) tamperer {
	return func(c call) (*http.Response, error) {
		response, err := c.forward()
		if c.isScaleWrite() && err == nil && response.StatusCode == http.StatusOK && int(writes.Add(1)) == n {
			m.Kill()
		}
		return response, err
	}
}

func restartAPIServer(t *testing.T, w *world) { restart(t, w, w.APIServer.Process) }

func restartEtcd(t *testing.T, w *world) { restart(t, w, w.Etcd) }

// restart flips the demand while the part is down, for a time that may or may not cost the lease.
func restart(t *testing.T, w *world, part *localcluster.Process) {
	part.Kill()
	w.flip()
	w.dawdle()
	clustertest.Must(t, part.Restart(t.Context()))
}
