package scaling

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestAParkedTargetNeedsNoMetricAndWakesWithoutOne(t *testing.T) {
	config, midnight := DefaultConfig(), time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	settings := config.Settings(&hpav2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{
			annotations.Schedules: `[{name: night, cron: "@daily", until: "0 7 * * *", maxReplicas: 0}]`, annotations.FallbackReplicas: "9",
		}},
		Spec: fixture.Spec("web", fixture.External("queue", fixture.Average("1"))),
	}, midnight)
	history := decision.NewHistory(decision.FromCreation)
	in := &decision.Input{Replicas: 5, Readings: []decision.Reading{{Error: "down"}}}
	for _, sync := range []struct {
		hour time.Duration
		want string
	}{{0, "Parked 0"}, {3, "Parked 0"}, {6, "Parked 0"}, {7, "MinReplicas 1"}, {8, "Fallback 4"}, {24, "Parked 0"}} {
		now := midnight.Add(sync.hour * time.Hour)
		in.Spec, in.Began, in.Now = settings.At(now).Spec, now, now
		r := decision.Assume(decision.Decide(in, history), now)
		if got := fmt.Sprint(r.Reason(), " ", r.Desired); got != sync.want {
			t.Errorf("at %s: got %s, want %s", now, got, sync.want)
		}
		if r.Desired == 0 && (in.NeedsMetrics() || r.Failed()) {
			t.Errorf("at %s: it needs metrics: %t; it has failed: %t", now, in.NeedsMetrics(), r.Failed())
		}
		history.Advance(in, r)
		in.Replicas, in.ScaledToZero = r.Desired, r.ScaledToZero(in.ScaledToZero)
	}
}
