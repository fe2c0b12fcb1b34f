package apiserver_test

import (
	"fmt"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// A request that wrote out this quantity would get a timeout, and not a 422. Stored ones are in test/skew.
const huge = "1e999999999"

func tooLarge(r apitest.Response, field string) {
	r.Refused(http.StatusUnprocessableEntity, field, "must be less than 1e100")
}

func TestHugeQuantityInTheSpecIsRefused(t *testing.T) {
	for field, tc := range map[string]struct{ spec, annotation, v1Value string }{
		"spec.behavior.scaleDown.tolerance": {
			`"behavior":{"scaleDown":{"tolerance":%q}}`,
			"autoscaling.alpha.kubernetes.io/behavior", `{"ScaleDown":{"Tolerance":%q,"Policies":[{"Type":"Pods","Value":1,"PeriodSeconds":1}]}}`,
		},
		"spec.metrics[0].external.target.value": {
			`"metrics":[{"type":"External","external":{"metric":{"name":"queue"},"target":{"type":"Value","value":%q}}}]`,
			"autoscaling.alpha.kubernetes.io/metrics", `[{"type":"External","external":{"metricName":"queue","targetValue":%q}}]`,
		},
	} {
		t.Run(field, func(t *testing.T) {
			c := newClient(t)
			config := func(value string) string { return "spec: {" + target + ", " + fmt.Sprintf(tc.spec, value) + "}" }
			inV1 := v1With(tc.annotation, fmt.Sprintf(tc.v1Value, huge))
			tooLarge(c.Apply("owner", config(huge)), field)
			tooLarge(c.V1().Create(inV1), field)

			c.Apply("owner", config("1")).Accepted()
			tooLarge(c.Apply("owner", config(huge)), field)
			tooLarge(c.V1().Put(inV1), field)
			tooLarge(c.V1().Patch(types.MergePatchType, annotate(tc.annotation, inV1.Annotations[tc.annotation])), field)
			for _, kind := range []types.PatchType{types.MergePatchType, types.StrategicMergePatchType} {
				patch := `{"spec":{` + fmt.Sprintf(tc.spec, huge) + `}}`
				tooLarge(c.Patch(kind, patch), field)
				c.Status().Patch(kind, patch).Accepted()
			}
			apitest.Equal(t, "generation", 1, c.Get().Generation)
		})
	}
}

func TestHugeQuantityInTheStatusIsRefused(t *testing.T) {
	c := newClient(t)
	hpa := c.CreateFull()
	hpa.Status.RecentRescales[0].Metric.Current.AverageValue = new(resource.MustParse(huge))
	tooLarge(c.Status().Put(hpa), "status.recentRescales[0].metric.current.averageValue")

	const status = `{"status":{"currentMetrics":[{"type":"External","external":{"metric":{"name":"queue"},"current":{"value":%q}}}]}}`
	c.Status().Patch(types.MergePatchType, fmt.Sprintf(status, "1")).Accepted()
	tooLarge(c.Status().Patch(types.MergePatchType, fmt.Sprintf(status, huge)), "status.currentMetrics[0].external.current.value")
}
