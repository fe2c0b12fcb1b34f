package live

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

func TestWhenALeaseIsAbandoned(t *testing.T) {
	now := time.Now()
	lease := func(namespace, name string, age time.Duration) *coordinationv1.Lease {
		return &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(now.Add(-age))), LeaseDurationSeconds: new(int32(15))},
		}
	}
	type leases = []*coordinationv1.Lease
	server, stopped := lease("kube-system", "apiserver-1", time.Second), lease("kube-system", managerLease, time.Minute)
	uninstalled := lease("old", customkind.Controller, time.Hour)
	for name, c := range map[string]struct {
		leases         leases
		lastWrite      time.Duration
		manager, chart bool
	}{
		"the manager has stopped":       {leases{server, stopped}, time.Minute, true, false},
		"a standby is taking over":      {leases{server, lease("kube-system", managerLease, 40*time.Second)}, time.Minute, false, false},
		"it now runs without a lease":   {leases{server, stopped}, time.Second, false, false},
		"this machine's clock is fast":  {leases{lease("kube-system", "apiserver-1", time.Minute), stopped}, time.Minute, false, false},
		"another node's clock is fast":  {leases{lease("a", "b", -time.Hour), lease("kube-system", managerLease, time.Second)}, time.Minute, false, false},
		"a tenant's lease of that name": {leases{server, lease("tenant", managerLease, time.Hour), {}}, time.Hour, false, false},
		"the chart was removed":         {leases{server, uninstalled}, time.Hour, false, true},
		"and installed elsewhere":       {leases{server, lease("new", customkind.Controller, time.Second), uninstalled}, time.Hour, false, false},
	} {
		var l leaders
		for _, stored := range c.leases {
			l.add(stored)
		}
		written := now.Add(-c.lastWrite)
		if manager, chart := l.abandoned(l.manager, written, now), l.abandoned(l.chart, written, now); manager != c.manager || chart != c.chart {
			t.Errorf("%s: got %t for the manager and %t for the chart", name, manager, chart)
		}
	}
}
