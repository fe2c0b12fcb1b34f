package live

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

const (
	managerLease = "kube-controller-manager"
	// electionGrace is for a standby to take an expired lease, and for the difference between the clocks of two nodes.
	electionGrace = 30 * time.Second
)

// Lease is what the leader of a controller keeps renewing. The zero value is none.
type Lease struct {
	Namespace, Name string
	Renewed         time.Time
	duration        time.Duration
}

// leaders is what the cluster's leases show.
type leaders struct {
	manager, chart Lease
	// latest is the last renewal of any lease. API servers renew theirs every 10 s, so it tells the cluster's time.
	latest time.Time
}

// AbandonedLease returns the lease of the HPA's controller, and whether that controller has stopped.
// Few users may list leases, and no count depends on them, so an error is only a lack of evidence.
func (o *Observation) AbandonedLease(ctx context.Context) (Lease, bool) {
	n := o.namespace
	l, err := n.leaders.get(struct{}{}, func() (leaders, error) { return n.listLeaders(ctx) })
	switch {
	case err != nil:
		return Lease{}, false
	case served.StandingOf(&o.Status) == served.Signed:
		return l.chart, l.abandoned(l.chart, time.Time{}, time.Now())
	case !customkind.Is(o.HorizontalPodAutoscaler):
		return l.manager, l.abandoned(l.manager, n.lastWrite, time.Now())
	case l.chart.Name == "":
		// The chart's controller never runs without a lease, where a manager may.
		return Lease{}, time.Since(n.lastWrite) > electionGrace
	default:
		return l.chart, l.abandoned(l.chart, n.lastWrite, time.Now())
	}
}

// ChartRuns is true unless the leases show that the chart's controller does not.
func (o *Observation) ChartRuns(ctx context.Context) bool {
	n := o.namespace
	l, err := n.leaders.get(struct{}{}, func() (leaders, error) { return n.listLeaders(ctx) })
	return err != nil || l.chart.Name != "" && !l.abandoned(l.chart, time.Time{}, time.Now())
}

// abandoned needs both clocks to agree, since either may be fast.
// A status that was written later shows a controller that now runs under another lease, or without one.
func (l *leaders) abandoned(lease Lease, lastWrite, now time.Time) bool {
	overdue := lease.Renewed.Add(lease.duration + electionGrace)
	return lease.Name != "" && now.After(overdue) && l.latest.After(overdue) && !lastWrite.After(overdue)
}

func (c *Cluster) listLeaders(ctx context.Context) (l leaders, err error) {
	notOfNodes := fields.OneTermNotEqualSelector("metadata.namespace", corev1.NamespaceNodeLease)
	err = eachMatching(ctx, c.kube.CoordinationV1().Leases(metav1.NamespaceAll).List, metav1.ListOptions{FieldSelector: notOfNodes.String()}, l.add)
	return l, err
}

func (l *leaders) add(stored *coordinationv1.Lease) {
	if stored.Spec.RenewTime == nil {
		return
	}
	seconds := ptr.Deref(stored.Spec.LeaseDurationSeconds, 0)
	lease := Lease{stored.Namespace, stored.Name, stored.Spec.RenewTime.Time, time.Duration(seconds) * time.Second}
	if lease.Renewed.After(l.latest) {
		l.latest = lease.Renewed
	}
	switch {
	case lease.Name == managerLease && lease.Namespace == metav1.NamespaceSystem:
		l.manager = lease
	case lease.Name == customkind.Controller && lease.Renewed.After(l.chart.Renewed):
		l.chart = lease
	}
}
