package faults

import (
	"sync/atomic"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// A policy's period can outlast the window that a new manager waits, so the new manager has to
// learn of the last step: from lastScaleTime, or else from a status that is behind the target.
func TestLongPolicyOutlivesACrash(t *testing.T) {
	t.Parallel()
	const tenMinutes = 600
	c := clustertest.Start(t, clusterOptions)
	recorded, unrecorded, control := newWorkload(t, c, maxReplicas), newWorkload(t, c, maxReplicas), newWorkload(t, c, maxReplicas)
	m := startManager(t, newProxy(t, c, &journal{}, "ours"), localcluster.ManagerOptions{Flags: []string{"--controllers=horizontalpodautoscaling"}})
	for _, w := range []*workload{recorded, unrecorded, control} {
		w.autoscale(t, autoscalingv2.ExternalMetricSourceType, tenMinutes)
		clustertest.Eventually(t, func() error { return w.checkAt(t, maxReplicas) })
	}
	recorded.setDemand(minReplicas)
	clustertest.Eventually(t, func() error { return recorded.checkAt(t, maxReplicas-policyPods) })

	m.tamperWith(m.crashAtScaleWrite(1, &atomic.Int32{}))
	unrecorded.setDemand(minReplicas)
	m.awaitExit(t)
	control.setDemand(minReplicas)
	clustertest.Must(t, m.revive(t))

	// The control's step shows that the new manager's window has passed.
	clustertest.Eventually(t, func() error { return control.checkAt(t, maxReplicas-policyPods) })
	time.Sleep(2 * period)
	for name, w := range map[string]*workload{"recorded": recorded, "unrecorded": unrecorded} {
		if steps := m.journal.history().where(scaled, w.namespace); len(steps) != 1 {
			t.Errorf("want only the %s step in the policy's period, got %v", name, steps)
		}
	}
}
