package describe

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestSchedulesShowTheirNextChange(t *testing.T) {
	with := func(given map[string]string) *hpav2.HorizontalPodAutoscaler {
		return &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Annotations: given}, Spec: fixture.Spec("web")}
	}
	checkSection(t, with(map[string]string{
		annotations.Schedules: `[{name: office, cron: "0 6 * * 1-5", for: 11h, minReplicas: 10}]`, annotations.TimeZone: "America/New_York",
		annotations.WarmUpSeconds: "180", annotations.LookAheadSeconds: "600",
	}), `
Schedules:    office (America/New_York)
Bounds now:   10 to 50 replicas, by schedule office
Next change:  1 to 50 replicas, by the spec, in 11h (at Thu 2030-01-31 17:00:00 -0500)
Warm-up:      180s from the start of a container
Look ahead:   600s
`)
	checkSection(t, with(map[string]string{annotations.Schedules: `[{name: sale, from: "2020-01-01T00:00:00Z", for: 1h, maxReplicas: 99}]`}), `
Schedules:    sale (UTC)
Bounds now:   1 to 50 replicas, by the spec
Next change:  none
`)
}
