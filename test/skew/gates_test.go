package skew_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

const (
	strategyGate = "HPASelectionStrategy"
	periodGate   = "HPAConfigurableSyncPeriod"
	decisionGate = "HPAStatusDecisionTrace"
)

// gateTour names the gate that is off at each restart, so that each goes on, off and on again.
var gateTour = []string{"none", strategyGate, periodGate, decisionGate, "none"}

func allGatesBut(off string) string {
	return strings.Replace(localcluster.AllGates, off+"=true", off+"=false", 1)
}

func TestGatesOnTheServerAlone(t *testing.T) {
	existing := apitest.New(t, shared.APIServer)
	existing.CreateFull()
	for _, off := range gateTour {
		t.Run(off+" off", func(t *testing.T) {
			server := clustertest.StartAPIServer(t, shared, localcluster.APIServerOptions{Gates: allGatesBut(off)})
			checkNewObject(apitest.New(t, server), off)

			c := existing.For(t).Via(server)
			c.Put(c.Get()).Accepted()
			c.Status().Put(c.Get()).Accepted()
			c.V1().Put(c.GetV1()).Accepted()
			c.As("keda").Put(apitest.PlainHPA()).Accepted("selectionStrategy: kept", "syncPeriodSeconds: kept")
			c.Holds(apitest.AllFields())

			// A field in use can be changed, also while its gate is off.
			c.Patch(types.MergePatchType, `{"spec":{"selectionStrategy":"LabelSelector","behavior":{"syncPeriodSeconds":31}}}`).Accepted()
			c.Holds(apitest.Fields{Strategy: hpav2.LabelSelector, Period: 31}.WithStatus())
			c.Put(apitest.HPA()).Accepted()
		})
	}
}

func checkNewObject(c apitest.Client, off string) {
	want := apitest.AllFields()
	var onSpec, onStatus []string
	switch off {
	case strategyGate:
		want.Strategy, onSpec = "", []string{off}
	case periodGate:
		want.Period, onSpec = 0, []string{off}
	case decisionGate:
		want, onStatus = apitest.SpecFields(), []string{"lastScaleDecision: dropped", "recentRescales: dropped", "recentInterventions: dropped"}
	}
	hpa := apitest.HPA()
	c.Create(hpa).Accepted(onSpec...)
	c.Put(hpa).Accepted(onSpec...)
	c.V1().Patch(types.MergePatchType, fmt.Sprintf(`{"metadata":{"annotations":{%q:"OwnerReferences",%q:"30"}}}`,
		apitest.StrategyAnnotation, apitest.PeriodAnnotation)).Accepted(onSpec...)
	apitest.FillStatus(&hpa.Status)
	c.Status().Put(hpa).Accepted(onStatus...)
	c.Holds(want)
}

func TestOurManagerOnOurServerWithDefaultGates(t *testing.T) {
	server := clustertest.StartAPIServer(t, shared, localcluster.APIServerOptions{})
	c := apitest.New(t, server)
	c.Create(apitest.HPA()).Accepted(strategyGate, periodGate)
	c.Delete().Accepted()

	w := newWorkload(t, apitest.PlainHPA())
	proxy := startCountingProxy(t, server, w.Namespace)
	startManager(t, localcluster.ManagerOptions{Gates: localcluster.AllGates, Server: proxy.url})
	w.follows(3)
	w.Holds(apitest.Fields{})
	proxy.expectQuietStatus(t)
}

func TestGatesOnTheManagerAlone(t *testing.T) {
	plain, hourly, owning := newWorkload(t, apitest.PlainHPA()), newWorkload(t, hourlyHPA()), newOwningWorkload(t)
	for _, off := range gateTour {
		t.Run(off+" off", func(t *testing.T) {
			plain, hourly, owning := plain.restarted(t), hourly.restarted(t), owning.restarted(t)
			hourly.demand(2)
			owning.demand(2)
			startManager(t, localcluster.ManagerOptions{Gates: allGatesBut(off)})

			// Twice the target, for one pod of its own and one stranger.
			owning.settlesAt(when(off == strategyGate, 4, 2))

			hourly.settlesAt(2)
			hourly.demand(3)
			if off == periodGate {
				hourly.settlesAt(3)
			}
			// Two changes take more than a global period.
			plain.follows(2)
			plain.follows(3)
			apitest.Equal(t, "replicas under an hourly period", when(off == periodGate, 3, 2), hourly.replicas())

			plain.awaitDecision(when(off == decisionGate, 0, 3))
			apitest.Equal(t, "the stored period", 3600, apitest.FieldsOf(hourly.Get()).Period)
			apitest.Equal(t, "the stored strategy", hpav2.OwnerReferences, apitest.FieldsOf(owning.Get()).Strategy)
		})
	}
}

func when(condition bool, then, otherwise int32) int32 {
	if condition {
		return then
	}
	return otherwise
}

// restarted puts the target back at one replica, for a subtest.
func (w workload) restarted(t *testing.T) workload {
	w.t, w.Client = t, w.For(t)
	w.demand(1)
	_, err := shared.Client.AppsV1().StatefulSets(w.Namespace).Patch(t.Context(), apitest.Name, types.MergePatchType,
		[]byte(`{"spec":{"replicas":1}}`), metav1.PatchOptions{})
	clustertest.Must(t, err)
	return w
}

func hourlyHPA() *hpav2.HorizontalPodAutoscaler {
	hpa := apitest.PlainHPA()
	hpa.Spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{SyncPeriodSeconds: new(int32(3600))}
	return hpa
}

// newOwningWorkload has a Value target, whose proposal is a multiple of the ready pods that count.
func newOwningWorkload(t *testing.T) workload {
	hpa := apitest.PlainHPA()
	hpa.Spec.SelectionStrategy = new(hpav2.OwnerReferences)
	target := &hpa.Spec.Metrics[0].External.Target
	*target = autoscalingv2.MetricTarget{Type: autoscalingv2.ValueMetricType, Value: target.AverageValue}
	w := newWorkload(t, hpa)

	owner := metav1.NewControllerRef(w.target, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
	for name, owners := range map[string][]metav1.OwnerReference{"web-0": {*owner}, "stranger": nil} {
		_, err := shared.Client.CoreV1().Pods(w.Namespace).Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: w.target.Spec.Template.Labels, OwnerReferences: owners},
			Spec:       w.target.Spec.Template.Spec,
		}, metav1.CreateOptions{})
		clustertest.Must(t, err)
	}
	w.Kubectl("", "wait", "pods", "--all", "--for=condition=Ready", "--timeout="+clustertest.Timeout.String())
	return w
}
