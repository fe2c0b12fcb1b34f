package differential

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const rivalName = "rival"

func (s *side) addRival(spec hpav2.HorizontalPodAutoscalerSpec) {
	s.HPAs.Put(&hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: rivalName, UID: rivalName, Generation: 1}, Spec: spec})
	synctest.Wait()
}

// misspelt puts the last letter of the target's kind in upper case.
func misspelt(spec hpav2.HorizontalPodAutoscalerSpec) hpav2.HorizontalPodAutoscalerSpec {
	kind := spec.ScaleTargetRef.Kind
	spec.ScaleTargetRef.Kind = kind[:len(kind)-1] + strings.ToUpper(kind[len(kind)-1:])
	return spec
}

func (s *side) reasonOf(hpa string, kind autoscalingv2.HorizontalPodAutoscalerConditionType) string {
	for _, c := range s.HPAs.Get(namespace, hpa).Status.Conditions {
		if c.Type == kind {
			return c.Reason
		}
	}
	return "none"
}

// besideAParkedTarget returns a Deployment that needs 4 replicas, and another with its selector.
func besideAParkedTarget() (live, old world) {
	live = unhindered(2, fixture.CPU(50))
	live.addPods(2, "100m")
	return live, world{spec: fixture.Spec("old", fixture.CPU(50))}
}

func TestTwoHPAs(t *testing.T) {
	const period = 15 * time.Second
	for _, ref := range []autoscalingv2.CrossVersionObjectReference{fixture.Spec("web").ScaleTargetRef, widgetRef("web")} {
		onBoth(t, spelling, "a forgotten HPA on a misspelt "+ref.Kind, "4 FailedGetScale", "4 FailedGetScale", func(s *side) string {
			w := unhindered(2, fixture.CPU(50))
			w.spec.ScaleTargetRef = ref
			w.addPods(2, "100m")
			s.addRival(misspelt(w.spec))
			s.begin(w, 2)
			return fmt.Sprint(s.after(period, w), " ", s.reasonOf(rivalName, autoscalingv2.AbleToScale))
		})
	}

	ranged := func(target string, least, most int32) world {
		w := unhindered(3, fixture.CPU(50))
		w.spec.ScaleTargetRef.Name, w.spec.MinReplicas, w.spec.MaxReplicas = target, &least, most
		w.addPods(3, "50m")
		return w
	}
	onBoth(t, ambiguity, "ranges that do not meet", "[10 5 10 5]", "[3 3 3 3] AmbiguousSelector AmbiguousSelector", func(s *side) string {
		// The second HPA comes half a period after the first, so that they take turns.
		s.begin(ranged("web", 1, 5), 3)
		virtual.Advance(period / 2)
		s.addRival(ranged("web", 10, 20).spec)
		var counts []int32
		for range 4 {
			counts = append(counts, s.replicas())
			virtual.Advance(period / 2)
		}
		if s.stock != nil {
			return fmt.Sprint(counts)
		}
		return fmt.Sprint(counts, " ", s.reasonOf(hpaName, autoscalingv2.ScalingActive), " ", s.reasonOf(rivalName, autoscalingv2.ScalingActive))
	})
	for _, c := range []struct{ set, want int32 }{{1, 6}, {30, 15}} {
		onBoth(t, ambiguity, fmt.Sprint("bounds that they agree on, from ", c.set), c.want, c.want, func(s *side) int32 {
			first := ranged("web", 6, 20)
			s.addRival(ranged("web", 4, 15).spec)
			s.begin(first, 8)
			s.show(first, c.set)
			return s.after(2*period, first)
		})
	}
	onBoth(t, ambiguity, "an old Deployment at zero", "4 0", "4 0", func(s *side) string {
		live, old := besideAParkedTarget()
		s.showTarget(&old, 0)
		s.addRival(old.spec)
		s.begin(live, 2)
		return fmt.Sprint(s.after(period, live), " ", s.Scale(namespace, "old").Spec.Replicas)
	})
	onBoth(t, ambiguity, "the old Deployment is scaled up by hand", "AmbiguousSelector AmbiguousSelector", "AmbiguousSelector AmbiguousSelector", func(s *side) string {
		live, old := besideAParkedTarget()
		s.showTarget(&old, 0)
		s.addRival(old.spec)
		s.begin(live, 2)
		s.showTarget(&old, 1)
		s.after(2*period, live)
		return s.reasonOf(hpaName, autoscalingv2.ScalingActive) + " " + s.reasonOf(rivalName, autoscalingv2.ScalingActive)
	})
	onBoth(t, ambiguity, "the old Deployment's HPA could wake it", "AmbiguousSelector 0", "ValidMetricFound 0", func(s *side) string {
		live, old := besideAParkedTarget()
		old.spec.MinReplicas = new(int32(0))
		old.spec.Metrics = append(old.spec.Metrics, queue(fixture.Average("1")))
		// Stock learns a selector at its HPA's first sync, so the live one starts first.
		live.set("queue", "0")
		s.begin(live, 2)
		s.showTarget(&old, 0)
		s.addRival(old.spec)
		synctest.Wait()
		rival := s.HPAs.Get(namespace, rivalName)
		rival.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.ScaledToZero, Status: "True"}}
		s.HPAs.Put(rival)
		s.after(period, live)
		live.set("queue", "3")
		s.after(2*period, live)
		return fmt.Sprint(s.reasonOf(hpaName, autoscalingv2.ScalingActive), " ", s.Scale(namespace, "old").Spec.Replicas)
	})
	onBoth(t, ambiguity, "two targets that share pods keep their bounds", 10, 10, func(s *side) int32 {
		other := ranged("other", 1, 5)
		s.showTarget(&other, 3)
		s.addRival(other.spec)
		return s.begin(ranged("web", 10, 20), 3)
	})
}
