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

	c.As("keda").Put(asStockSeesIt(c)).Accepted(keptStrategy, keptPeriod)
	apitest.Equal(t, "the object after an unchanged PUT", before, c.Get())

	changed := asStockSeesIt(c)
	changed.Spec.MaxReplicas = 7
	c.As("keda").Put(changed).Accepted(keptStrategy, keptPeriod)
	c.Holds(apitest.AllFields())
	apitest.Equal(t, "generation", 2, c.Get().Generation)

	one := c.Get()
	one.Spec.SelectionStrategy, one.Spec.Behavior.SyncPeriodSeconds = new(hpav2.LabelSelector), nil
	c.As("keda").Put(one).Accepted(keptPeriod)
	c.Holds(apitest.Fields{Strategy: hpav2.LabelSelector, Period: 30}.WithStatus())
}

func TestOwnerRemovesAFieldByLeavingItOut(t *testing.T) {
	for name, set := range map[string]func(apitest.Client){
		"created":       func(c apitest.Client) { c.As("helm/4.0.0").Create(apitest.HPA()).Accepted() },
		"applied":       func(c apitest.Client) { c.Apply("helm", v2Config).Accepted() },
		"applied in v1": func(c apitest.Client) { c.V1().Apply("helm", v1Config).Accepted() },
	} {
		t.Run(name, func(t *testing.T) {
			c := newClient(t)
			set(c)
			// A plugin may be built on stock's types. What it could not see stays with its owner.
			c.As("kubectl-foo/v1").Put(apitest.PlainHPA()).Accepted(keptStrategy, keptPeriod)
			c.As("helm/4.0.1").Put(apitest.PlainHPA()).Accepted()
			c.Holds(apitest.Fields{})
			apitest.Equal(t, "behavior", nil, c.Get().Spec.Behavior)
		})
	}
}

func TestOwnerOfOneFieldLeavesTheOther(t *testing.T) {
	c := newClient(t)
	c.Apply("keda", "spec: {"+target+", selectionStrategy: OwnerReferences, behavior: {scaleUp: {stabilizationWindowSeconds: 0}}}").Accepted()
	c.Apply("platform", "spec: {behavior: {syncPeriodSeconds: 30}}").Accepted()
	c.As("keda").Put(asStockSeesIt(c)).Accepted(keptPeriod)
	c.Holds(apitest.Fields{Period: 30})
}

func TestPutWithoutBehaviorKeepsOnlyThePeriod(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.HPA()).Accepted()
	defaults := c.Get().Spec.Behavior
	c.Patch(types.MergePatchType, `{"spec":{"behavior":{"scaleDown":{"stabilizationWindowSeconds":600}}}}`).Accepted()

	for range 2 {
		c.As("keda").Put(apitest.PlainHPA()).Accepted(keptStrategy, keptPeriod)
		apitest.Equal(t, "behavior", defaults, c.Get().Spec.Behavior)
		apitest.Equal(t, "generation", 3, c.Get().Generation)
	}
}

func TestV1PutKeepsOmittedAnnotations(t *testing.T) {
	c := newClient(t)
	c.CreateFull()
	hpa := c.GetV1()
	hpa.Annotations = nil
	c.As("keda").V1().Put(hpa).Accepted(apitest.StrategyAnnotation+"]: kept", apitest.PeriodAnnotation+"]: kept")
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
	c.As("keda").Put(hpa).Accepted(keptStrategy, keptPeriod)
	apitest.Equal(t, "managedFields", nil, c.Get().ManagedFields)
}
