package apiserver_test

import (
	"fmt"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

func TestAnnotationsAreStoredAsSent(t *testing.T) {
	c := newClient(t)
	hpa := apitest.PlainHPA()
	hpa.Annotations = apitest.Annotations()
	c.Create(hpa).Accepted()
	c.V1().Put(c.GetV1()).Accepted()
	c.As("keda").Put(asStockSeesIt(c)).Accepted()
	apitest.Equal(t, "annotations", apitest.Annotations(), c.Get().Annotations)
	apitest.Equal(t, "behavior", nil, c.Get().Spec.Behavior)
	c.Holds(apitest.Fields{})

	c.As("keda").Put(apitest.PlainHPA()).Accepted()
	apitest.Equal(t, "annotations after a PUT without them", nil, c.Get().Annotations)
}

func TestBadSettingIsRefusedByName(t *testing.T) {
	for key, value := range map[string]string{
		annotations.SelectionStrategy: "Owner", annotations.SyncPeriodSeconds: "30s", annotations.Paused: "yes",
		annotations.FallbackReplicas: "0", annotations.FallbackAfterSeconds: "3601",
		annotations.Schedules: "office", annotations.TimeZone: "Berlin", annotations.WarmUpSeconds: "3m", annotations.LookAheadSeconds: "0",
	} {
		t.Run(key, func(t *testing.T) {
			c := newClient(t)
			refused := func(r apitest.Response) {
				t.Helper()
				r.Refused(http.StatusUnprocessableEntity, "metadata.annotations["+key+"]", value, "must be")
			}
			hpa := apitest.PlainHPA()
			hpa.Annotations = map[string]string{key: value}
			refused(c.Create(hpa))
			refused(c.V1().Create(v1With(key, value)))
			c.Create(apitest.PlainHPA()).Accepted()
			refused(c.Put(hpa))
			refused(c.Patch(types.MergePatchType, annotate(key, value)))
			refused(c.Apply("owner", fmt.Sprintf("metadata: {annotations: {%q: %q}}", key, value)))
		})
	}
}

func TestStatusWriteCannotChangeASetting(t *testing.T) {
	c := newClient(t)
	hpa := apitest.PlainHPA()
	hpa.Annotations = map[string]string{annotations.Paused: "true"}
	c.Create(hpa).Accepted()
	hpa.Annotations = map[string]string{annotations.SyncPeriodSeconds: "1", "mine": "as in stock"}
	c.Status().Put(hpa).Accepted()
	c.V1().Status().Patch(types.MergePatchType, annotate(annotations.Paused, "false")).Accepted()
	apitest.Equal(t, "annotations", map[string]string{annotations.Paused: "true", "mine": "as in stock"}, c.Get().Annotations)
}

func TestWarningsReachTheClient(t *testing.T) {
	c := newClient(t)
	hpa := apitest.HPA()
	hpa.Annotations = map[string]string{"kube-hpa.io/pause": "true", annotations.SyncPeriodSeconds: "5"}
	hpa.Spec.ScaleTargetRef.APIVersion = "extensions/v1beta1"
	c.Create(hpa).Accepted("kube-hpa.io/pause]: unknown", "5 is ignored", "use apps/v1")
	c.Status().Put(hpa).Accepted()

	hpa = apitest.PlainHPA()
	hpa.Annotations = map[string]string{annotations.SyncPeriodSeconds: "3600"}
	hpa.Spec.ScaleTargetRef.Kind = "Statefulset"
	hpa.Spec.Metrics[0].External.Target.Type = "Value"
	c.Put(hpa).Accepted("write StatefulSet", "Value needs the field value", "3600s is longer than the scaleDown")
}

func TestOnlyANewPauseIsWarnedToBeOver(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.PlainHPA()).Accepted()
	c.Patch(types.MergePatchType, annotate(annotations.Paused, "2001-01-01T00:00:00Z")).Accepted("is in the past")
	c.Put(c.Get()).Accepted()
}
