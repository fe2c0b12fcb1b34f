package skew_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

func (w workload) annotate(changes ...string) {
	w.t.Helper()
	w.Kubectl("", append([]string{"annotate", "--overwrite", "hpa", apitest.Name}, changes...)...)
}

// awaitInactive waits until the named HPA's ScalingActive condition has the reason.
func (w workload) awaitInactive(name, reason string) {
	w.t.Helper()
	clustertest.Eventually(w.t, func() error {
		hpa, err := shared.Client.AutoscalingV2().HorizontalPodAutoscalers(w.Namespace).Get(w.t.Context(), name, metav1.GetOptions{})
		if err == nil && !slices.ContainsFunc(hpa.Status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
			return c.Type == autoscalingv2.ScalingActive && c.Reason == reason
		}) {
			err = fmt.Errorf("%s has the conditions %v, want %s", name, hpa.Status.Conditions, reason)
		}
		return err
	})
}

// Only stock's server stores such a value.
func TestUnreadablePauseIsAPause(t *testing.T) {
	stock := stockServer(t)
	paused, plain := newWorkload(t, apitest.PlainHPA()), newWorkload(t, apitest.PlainHPA())
	paused.Client = paused.Via(stock)
	paused.annotate(annotations.Paused + "=yes")
	paused.demand(3)
	startManager(t, localcluster.ManagerOptions{Server: stock.Config.Host})

	paused.awaitInactive(apitest.Name, "ScalingDisabled")
	// Two changes take more than a global period.
	plain.follows(2)
	plain.follows(3)
	apitest.Equal(t, "replicas during the pause", 1, paused.replicas())
	paused.annotate(annotations.Paused + "-")
	paused.settlesAt(3)
}

// The steps for a rollback rest on this.
func TestStockManagerIgnoresAPauseAndStopsBothOfADryRun(t *testing.T) {
	paused, live := newWorkload(t, apitest.PlainHPA()), newOwningWorkload(t)
	paused.annotate(annotations.Paused + "=true")
	dryRun := live.Get()
	dryRun.ObjectMeta = metav1.ObjectMeta{Name: "dry-run", Annotations: map[string]string{annotations.Paused: "true"}}
	live.Create(dryRun).Accepted()
	t.Cleanup(func() {
		clustertest.Must(t, shared.Client.AutoscalingV2().HorizontalPodAutoscalers(live.Namespace).Delete(context.Background(), dryRun.Name, metav1.DeleteOptions{}))
	})

	startManager(t, localcluster.ManagerOptions{Build: localcluster.Stock})
	paused.follows(3)
	live.awaitInactive(apitest.Name, "AmbiguousSelector")
	live.awaitInactive(dryRun.Name, "AmbiguousSelector")
}
