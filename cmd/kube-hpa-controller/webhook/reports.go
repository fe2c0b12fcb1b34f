package webhook

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coordinationac "k8s.io/client-go/applyconfigurations/coordination/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/takeover"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

const (
	reportLease = "kube-hpa-report"
	reportKey   = "kube-hpa.io/report"
)

// Reports carries the leader's reports to every replica, in a lease of their own.
type Reports struct {
	Client    coordinationclient.CoordinationV1Interface
	Namespace string
}

// Publish stores a report.
func (r Reports) Publish(ctx context.Context, report *takeover.Report) error {
	text, err := json.Marshal(report)
	if err != nil {
		return err
	}
	lease := coordinationac.Lease(reportLease, r.Namespace).WithAnnotations(map[string]string{reportKey: string(text)}).
		WithSpec(coordinationac.LeaseSpec().WithRenewTime(metav1.NowMicro()))
	_, err = r.Client.Leases(r.Namespace).Apply(ctx, lease, metav1.ApplyOptions{FieldManager: scaling.FieldManager, Force: true})
	return err
}

// Follow hands each report to the gate until ctx ends. Its result is done once the gate has the latest.
func (r Reports) Follow(ctx context.Context, running *sync.WaitGroup, gate *takeover.Gate) toolscache.DoneChecker {
	source := toolscache.NewListWatchFromClient(r.Client.RESTClient(), "leases", r.Namespace, fields.OneTermEqualSelector(metav1.ObjectNameField, reportLease))
	whole := func(lease *coordinationv1.Lease) *coordinationv1.Lease { return lease }
	return cache.StartInformer(ctx, running, source, &coordinationv1.Lease{}, whole, func(before, after *coordinationv1.Lease) {
		var report takeover.Report
		if after == nil || after.Spec.RenewTime == nil || json.Unmarshal([]byte(after.Annotations[reportKey]), &report) != nil {
			return
		}
		// The leader's clock counts only for a report that may be old.
		switch renewed := after.Spec.RenewTime; {
		case before == nil && time.Since(renewed.Time) > 0:
			gate.Receive(&report, renewed.Time)
		case before == nil || !renewed.Equal(before.Spec.RenewTime):
			gate.Receive(&report, time.Now())
		}
	}).Synced()
}
