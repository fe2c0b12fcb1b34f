package apiserver_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

func v1With(annotation, value string) *autoscalingv1.HorizontalPodAutoscaler {
	return &autoscalingv1.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: apitest.Name, Annotations: map[string]string{annotation: value}},
		Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference(apitest.HPA().Spec.ScaleTargetRef),
			MaxReplicas:    20,
		},
	}
}

func annotate(annotation, value string) string {
	return fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, annotation, value)
}

func TestV1ReadAndWriteLosesNothing(t *testing.T) {
	c := newClient(t)
	before := c.CreateFull()
	hpa := c.GetV1()
	got := apitest.Fields{Strategy: hpav2.SelectionStrategy(hpa.Annotations[apitest.StrategyAnnotation])}
	clustertest.Must(t, json.Unmarshal([]byte(hpa.Annotations[apitest.PeriodAnnotation]), &got.Period))
	clustertest.Must(t, json.Unmarshal([]byte(hpa.Annotations[apitest.DecisionAnnotation]), &got.Decision))
	clustertest.Must(t, json.Unmarshal([]byte(hpa.Annotations[apitest.RescalesAnnotation]), &got.Rescales))
	clustertest.Must(t, json.Unmarshal([]byte(hpa.Annotations[apitest.InterventionsAnnotation]), &got.Interventions))
	apitest.Equal(t, "the annotations", apitest.AllFields(), got)

	c.V1().Put(hpa).Accepted()
	c.V1().Status().Put(hpa).Accepted()
	apitest.Equal(t, "the object after v1 writes", before, c.Get())
}

func TestV1WriteKeepsTheOrderOfMetrics(t *testing.T) {
	c := newClient(t)
	const config = "spec: {" + target + `, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}},
		{type: Object, object: {metric: {name: rps}, describedObject: {kind: Service, name: web}, target: {type: AverageValue, averageValue: "5"}}}]}`
	c.Apply("gitops", config).Accepted()
	metrics := c.Get().Spec.Metrics
	c.V1().Put(c.GetV1()).Accepted()
	c.V1().Patch(types.MergePatchType, `{"metadata":{"labels":{"a":"b"}}}`).Accepted()
	c.V1().Apply("labeller", "metadata: {labels: {c: d}}").Accepted()
	before := c.Get()
	apitest.Equal(t, "metrics", metrics, before.Spec.Metrics)
	apitest.Equal(t, "generation", 1, before.Generation)
	c.Apply("gitops", config).Accepted()
	apitest.Equal(t, "the object after the manifest is applied again", before, c.Get())

	c.V1().Patch(types.MergePatchType, `{"spec":{"targetCPUUtilizationPercentage":60}}`).Accepted()
	apitest.Equal(t, "the CPU target", 60, *c.GetV1().Spec.TargetCPUUtilizationPercentage)
}

func TestV1PatchesSetAndRemoveFields(t *testing.T) {
	for _, kind := range []types.PatchType{types.MergePatchType, types.StrategicMergePatchType} {
		t.Run(string(kind), func(t *testing.T) {
			c := newClient(t)
			c.CreateFull()
			c.V1().Patch(kind, `{"spec":{"maxReplicas":3}}`).Accepted()
			c.V1().Status().Patch(kind, `{"status":{"desiredReplicas":3}}`).Accepted()
			c.Holds(apitest.AllFields())

			c.V1().Patch(kind, annotate(apitest.PeriodAnnotation, "45")).Accepted()
			c.V1().Patch(kind, `{"metadata":{"annotations":{"`+apitest.StrategyAnnotation+`":null}}}`).Accepted()
			c.Holds(apitest.Fields{Period: 45}.WithStatus())
			apitest.Equal(t, "generation", 4, c.Get().Generation)
		})
	}
}

func TestV1KeepsSpecAndStatusApart(t *testing.T) {
	c := newClient(t)
	c.CreateFull()
	decision := annotate(apitest.DecisionAnnotation, `{"direction":"None","reason":"Stabilized"}`)
	c.V1().Patch(types.MergePatchType, decision).Accepted()
	c.V1().Status().Patch(types.MergePatchType, annotate(apitest.PeriodAnnotation, "45")).Accepted()
	c.V1().Status().Patch(types.MergePatchType, annotate(apitest.StrategyAnnotation, "LabelSelector")).Accepted()
	c.Holds(apitest.AllFields())

	c.V1().Status().Patch(types.MergePatchType, decision).Accepted()
	apitest.Equal(t, "reason", hpav2.ReasonStabilized, c.Get().Status.LastScaleDecision.Reason)
}

func TestBadAnnotationIsRefusedByName(t *testing.T) {
	for _, tc := range []struct {
		annotation, value string
		code              int
	}{
		{apitest.PeriodAnnotation, "15s", http.StatusBadRequest},
		{apitest.PeriodAnnotation, "", http.StatusBadRequest},
		{apitest.PeriodAnnotation, "4294967326", http.StatusBadRequest},
		{apitest.PeriodAnnotation, "0", http.StatusUnprocessableEntity},
		{apitest.StrategyAnnotation, `"OwnerReferences"`, http.StatusUnprocessableEntity},
		{apitest.DecisionAnnotation, "{", http.StatusBadRequest},
		{apitest.DecisionAnnotation, `{"desiredReplicas":"many"}`, http.StatusBadRequest},
		{apitest.RescalesAnnotation, "{}", http.StatusBadRequest},
		{apitest.InterventionsAnnotation, "{}", http.StatusBadRequest},
	} {
		t.Run(tc.annotation+"="+tc.value, func(t *testing.T) {
			v2 := newClient(t)
			c := v2.V1()
			c.Create(v1With(tc.annotation, tc.value)).Refused(tc.code, tc.annotation)
			c.Apply("owner", v1Config).Accepted()
			writeDecision(v2)

			c.Put(v1With(tc.annotation, tc.value)).Refused(tc.code, tc.annotation)
			c.Patch(types.StrategicMergePatchType, annotate(tc.annotation, tc.value)).Refused(tc.code, tc.annotation)
			c.Patch(types.MergePatchType, annotate(tc.annotation, tc.value)).Refused(http.StatusUnprocessableEntity, tc.annotation)
			applied := c.Apply("owner", fmt.Sprintf("metadata: {annotations: {%q: %q}}\n%s", tc.annotation, tc.value, plainConfig))
			apitest.Contains(t, fmt.Sprint(applied.Err), "annotation "+tc.annotation)
			c.Holds(apitest.AllFields())
		})
	}
}

func TestAnnotationsMeanNothingInV2(t *testing.T) {
	c := newClient(t)
	hpa := apitest.PlainHPA()
	hpa.Annotations = map[string]string{
		apitest.StrategyAnnotation: "OwnerReferences",
		apitest.PeriodAnnotation:   "not a number",
		apitest.DecisionAnnotation: `{"direction":"None","reason":"Stabilized"}`,
		"mine":                     "stays",
	}
	discarded := []string{apitest.StrategyAnnotation + "]: discarded", apitest.PeriodAnnotation + "]: discarded", apitest.DecisionAnnotation + "]: discarded"}
	c.Create(hpa).Accepted(discarded...)
	c.Status().Put(hpa).Accepted(discarded...)
	for _, kind := range []types.PatchType{types.MergePatchType, types.StrategicMergePatchType} {
		c.Patch(kind, annotate(apitest.PeriodAnnotation, "1")).Accepted("use spec.behavior.syncPeriodSeconds or the annotation kube-hpa.io/sync-period-seconds")
	}
	c.Apply("owner", "metadata: {annotations: {"+apitest.StrategyAnnotation+": OwnerReferences}}").Accepted(discarded[0])
	c.V1().Put(c.GetV1()).Accepted()
	c.Holds(apitest.Fields{})
	apitest.Equal(t, "annotations", map[string]string{"mine": "stays"}, c.Get().Annotations)
}
