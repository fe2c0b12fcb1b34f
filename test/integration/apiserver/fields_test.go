package apiserver_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

func TestUnsetFieldsAreNotDefaulted(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.PlainHPA()).Accepted()
	c.Holds(apitest.Fields{})
	if behavior := c.Get().Spec.Behavior; behavior != nil {
		t.Errorf("got the behavior %v, want none", behavior)
	}
}

func TestPeriodBringsTheDefaultPolicies(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.HPA()).Accepted()
	behavior := c.Get().Spec.Behavior
	apitest.Equal(t, "policies up and down", []int{2, 1}, []int{len(behavior.ScaleUp.Policies), len(behavior.ScaleDown.Policies)})
}

func TestGenerationCountsChangesOfTheSpec(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.HPA()).Accepted()
	for _, step := range []struct {
		patch string
		want  int64
	}{
		{`{"metadata":{"labels":{"a":"b"}}}`, 1},
		{`{"spec":{"selectionStrategy":"OwnerReferences","behavior":{"syncPeriodSeconds":30}}}`, 1},
		{`{"spec":{"selectionStrategy":"LabelSelector"}}`, 2},
		{`{"spec":{"behavior":{"syncPeriodSeconds":31}}}`, 3},
		{`{"spec":{"maxReplicas":9,"selectionStrategy":"OwnerReferences","behavior":{"syncPeriodSeconds":32}}}`, 4},
		{`{"spec":{"selectionStrategy":null}}`, 5},
		{`{"spec":{"behavior":{"syncPeriodSeconds":null}}}`, 6},
		{`{"spec":{"maxReplicas":8}}`, 7},
	} {
		c.Patch(types.MergePatchType, step.patch).Accepted()
		apitest.Equal(t, "generation after "+step.patch, step.want, c.Get().Generation)
	}
}

func TestSpecAndStatusAreWrittenApart(t *testing.T) {
	c := newClient(t)
	hpa := apitest.HPA()
	apitest.FillStatus(&hpa.Status)
	c.Create(hpa).Accepted()
	c.Holds(apitest.SpecFields())
	c.Put(hpa).Accepted()
	c.Holds(apitest.SpecFields())

	hpa.Spec.SelectionStrategy, hpa.Spec.Behavior = new(hpav2.LabelSelector), nil
	c.Status().Put(hpa).Accepted()
	c.Holds(apitest.AllFields())
	c.Patch(types.MergePatchType, `{"status":{"lastScaleDecision":null,"recentRescales":null,"recentInterventions":null}}`).Accepted()
	c.Holds(apitest.AllFields())
	apitest.Equal(t, "generation", 1, c.Get().Generation)

	c.Status().Patch(types.MergePatchType, `{"status":{"lastScaleDecision":null,"recentRescales":null,"recentInterventions":null}}`).Accepted()
	c.Holds(apitest.SpecFields())
}

func TestStatusApplyCreatesNothing(t *testing.T) {
	c := newClient(t)
	c.Status().Apply("test", "spec: {"+target+"}").Refused(http.StatusNotFound)
}

func TestInvalidValuesNameTheFieldAndWhatIsAllowed(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.HPA()).Accepted()
	for _, strategy := range []hpav2.SelectionStrategy{"", "ownerReferences"} {
		want := []string{"spec.selectionStrategy", `"LabelSelector", "OwnerReferences"`}
		hpa := apitest.HPA()
		hpa.Spec.SelectionStrategy = &strategy
		c.Create(hpa).Refused(http.StatusUnprocessableEntity, want...)
		c.Put(hpa).Refused(http.StatusUnprocessableEntity, want...)
	}
	for _, period := range []int32{-1, 0, 3601} {
		want := []string{"spec.behavior.syncPeriodSeconds", "between 1 and 3600"}
		hpa := apitest.HPA()
		hpa.Spec.Behavior.SyncPeriodSeconds = &period
		c.Create(hpa).Refused(http.StatusUnprocessableEntity, want...)
		c.Put(hpa).Refused(http.StatusUnprocessableEntity, want...)
	}
	c.Holds(apitest.SpecFields())
}

func TestDecisionIsValidated(t *testing.T) {
	c := newClient(t)
	c.CreateFull()
	const patch = `{"status":{"lastScaleDecision":{%s}}}`
	c.Status().Patch(types.MergePatchType, fmt.Sprintf(patch, `"reason":"FromALaterRelease"`)).Accepted()
	c.Status().Patch(types.MergePatchType, fmt.Sprintf(patch, `"direction":"Sideways"`)).
		Refused(http.StatusUnprocessableEntity, "status.lastScaleDecision.direction", `"Up", "Down", "None"`)
}

func TestRescalesAndInterventionsAreValidated(t *testing.T) {
	c := newClient(t)
	hpa := c.CreateFull()
	hpa.Status.RecentRescales = slices.Repeat(apitest.Rescales(), 6)
	hpa.Status.RecentInterventions = slices.Repeat(apitest.Interventions(), 6)
	c.Status().Put(hpa).Refused(http.StatusUnprocessableEntity, "status.recentRescales", "status.recentInterventions", "at most 10")
	hpa.Status.RecentRescales = hpa.Status.RecentRescales[:10]
	hpa.Status.RecentInterventions = hpa.Status.RecentInterventions[:10]
	c.Status().Put(hpa).Accepted()
	apitest.Contains(t, string(c.Read().Body), `"from":0,"to":4`, `"from":6,"to":0`)
}

func TestZeroCountsOfADecisionAreServed(t *testing.T) {
	c := newClient(t)
	hpa := c.CreateFull()
	hpa.Status.LastScaleDecision = &hpav2.ScaleDecision{
		Direction: hpav2.ScaleNone, Reason: hpav2.ReasonScalingDisabled, RecommendedReplicas: new(int32(0)),
		SelectedMetric: &hpav2.SelectedMetric{Type: "External"}, Pods: &hpav2.PodSelection{Strategy: hpav2.LabelSelector},
	}
	c.Status().Put(hpa).Accepted()
	apitest.Contains(t, string(c.Read().Body), `"currentReplicas":0,"recommendedReplicas":0,"desiredReplicas":0`, `"index":0`, `"notOwned":0`)
}

func TestPeriodWarningsReachTheClient(t *testing.T) {
	c := newClient(t)
	hpa := apitest.HPA()
	hpa.Spec.Metrics, hpa.Spec.Behavior.SyncPeriodSeconds = nil, new(int32(1))
	c.Create(hpa).Accepted("every metric is a resource metric")
	c.Patch(types.MergePatchType, `{"spec":{"behavior":{"syncPeriodSeconds":3600}}}`).Accepted("longer than the scaleDown stabilization window of 300s")
	c.Status().Patch(types.MergePatchType, `{"status":{"desiredReplicas":1}}`).Accepted()
}
