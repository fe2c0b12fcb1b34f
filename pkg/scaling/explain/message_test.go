package explain

import (
	"testing"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestAHoldSaysWhereTheCountWillGo(t *testing.T) {
	const began = ", a hold that began when the target changed"
	spec := fixture.Spec("web", fixture.External("queue", fixture.Average("1")))
	spec.MinReplicas, spec.Behavior = new(int32(3)), &hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: fixture.Rules(60), ScaleDown: fixture.Rules(60)}
	for asks, want := range map[int]string{
		4:  "external metric queue asks for 4 replicas; the scale-down stabilization window holds 8" + began,
		1:  "external metric queue asks for 1 replica; the scale-down stabilization window holds 8" + began + "; after it, minReplicas is 3",
		70: "external metric queue asks for 70 replicas; the scale-up stabilization window holds 8" + began + "; after it, maxReplicas is 50",
	} {
		in := &decision.Input{
			Spec:  decision.NewSpec(&spec, hpav2.LabelSelector, &decision.Defaults{Tolerance: exact.Ratio{Den: exact.Of(1)}}),
			Began: time.Unix(1, 0), Now: time.Unix(1, 0), Replicas: 8, StatusReplicas: 8, Readings: []decision.Reading{{Value: exact.Of(1000 * asks)}},
		}
		if got := Message(decision.Result{Decision: decision.Decide(in, decision.NewHistory(decision.FromNewTarget))}); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}
