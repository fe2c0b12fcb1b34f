package apiserver_test

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// asStockSeesIt is the object without the fields that stock's types lack.
func asStockSeesIt(c apitest.Client) *autoscalingv2.HorizontalPodAutoscaler {
	return apitest.Decode[autoscalingv2.HorizontalPodAutoscaler](c.Read())
}

func TestPutKeepsOmittedFields(t *testing.T) {
	c := newClient(t)
	before := c.CreateFull()

	c.Put(asStockSeesIt(c)).Accepted(keptStrategy, keptPeriod)
	apitest.Equal(t, "the object after an unchanged PUT", before, c.Get())

	changed := asStockSeesIt(c)
	changed.Spec.MaxReplicas = 7
	c.Put(changed).Accepted(keptStrategy, keptPeriod)
	c.Holds(apitest.AllFields())
	apitest.Equal(t, "generation", 2, c.Get().Generation)

	one := c.Get()
	one.Spec.SelectionStrategy, one.Spec.Behavior.SyncPeriodSeconds = new(hpav2.LabelSelector), nil
	c.Put(one).Accepted(keptPeriod)
	c.Holds(apitest.Fields{Strategy: hpav2.LabelSelector, Period: 30, Decision: apitest.Decision(), Rescales: apitest.Rescales()})
}

func TestPutWithoutBehaviorKeepsOnlyThePeriod(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.HPA()).Accepted()
	defaults := c.Get().Spec.Behavior
	c.Patch(types.MergePatchType, `{"spec":{"behavior":{"scaleDown":{"stabilizationWindowSeconds":600}}}}`).Accepted()

	for range 2 {
		c.Put(apitest.PlainHPA()).Accepted(keptStrategy, keptPeriod)
		apitest.Equal(t, "behavior", defaults, c.Get().Spec.Behavior)
		apitest.Equal(t, "generation", 3, c.Get().Generation)
	}
}

func TestV1PutKeepsOmittedAnnotations(t *testing.T) {
	c := newClient(t)
	c.CreateFull()
	hpa := c.GetV1()
	hpa.Annotations = nil
	c.V1().Put(hpa).Accepted(apitest.StrategyAnnotation+"]: kept", apitest.PeriodAnnotation+"]: kept")
	c.Holds(apitest.AllFields())
}

func TestStockTypedStatusWriteRemovesOnlyOurStatus(t *testing.T) {
	c := newClient(t)
	c.CreateFull()
	c.Status().Put(asStockSeesIt(c)).Accepted()
	c.Holds(apitest.SpecFields())
}

func TestPatchRemovesFields(t *testing.T) {
	const nulls = `{"spec":{"selectionStrategy":null,"behavior":{"syncPeriodSeconds":null}}}`
	for kind, patch := range map[types.PatchType]string{
		types.MergePatchType:          nulls,
		types.StrategicMergePatchType: nulls,
		types.JSONPatchType:           `[{"op":"remove","path":"/spec/selectionStrategy"},{"op":"remove","path":"/spec/behavior"}]`,
	} {
		t.Run(string(kind), func(t *testing.T) {
			c := newClient(t)
			c.Create(apitest.HPA()).Accepted()
			c.Patch(kind, patch).Accepted()
			c.Holds(apitest.Fields{})
		})
	}
}

func TestPutCanStillClearManagedFields(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.HPA()).Accepted()
	hpa := asStockSeesIt(c)
	hpa.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	c.Put(hpa).Accepted(keptStrategy, keptPeriod)
	apitest.Equal(t, "managedFields", nil, c.Get().ManagedFields)
}
