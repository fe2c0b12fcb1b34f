package differential

import (
	"strconv"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	stockdefaults "k8s.io/kubernetes/pkg/apis/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const syncPeriod = 15 * time.Second

func failing(w world) world {
	w.broken = map[string]bool{"queue": true, resourceAPI: true}
	return w
}

// withWindows has the default policies.
func withWindows(up, down int32) world {
	w := world{spec: fixture.Spec("web")}
	w.spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{
		ScaleUp:   stockdefaults.GenerateHPAScaleUpRules(&autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: &up}),
		ScaleDown: stockdefaults.GenerateHPAScaleDownRules(&autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: &down}),
	}
	return w
}

func TestAMetricThatOftenFails(t *testing.T) {
	for name, c := range map[string]struct {
		world world
		asks  string
		// One query in every is answered. stock and ours are the seconds until the count moves.
		every, stock, ours int
	}{
		"fewer":                           {world{spec: fixture.Spec("web")}, "2", 3, 315, 315},
		"fewer, with a window of 60 s":    {withWindows(0, 60), "2", 3, 90, 90},
		"fewer, with a window of 20 s":    {withWindows(0, 20), "2", 3, 45, 90},
		"fewer, with one answer in 3 min": {world{spec: fixture.Spec("web")}, "2", 12, 360, 540},
		"more, with a window of 120 s":    {withWindows(120, 300), "20", 3, 135, 135},
		"more, with a window of 20 s":     {withWindows(20, 300), "20", 3, 45, 45},
		"more, after a long outage":       {withWindows(120, 300), "20", 24, 360, 360},
	} {
		onBoth(t, outage, name, c.stock, c.ours, func(s *side) int {
			s.begin(asking(c.world, "10"), 10)
			for sync := 1; sync < 100; sync++ {
				w := asking(c.world, c.asks)
				if sync%c.every != 0 {
					w = failing(w)
				}
				if s.after(syncPeriod, w) != 10 {
					return sync * int(syncPeriod/time.Second)
				}
			}
			return -1
		})
	}
}

func TestAnEarlierRecommendationUnderLoad(t *testing.T) {
	// One sample asks for 20. Then the new pods are not ready, so the metric is above target and asks for no more.
	onBoth(t, stabilization, "while a metric is above target", []int32{4, 8, 16, 20}, []int32{4, 8, 16, 20}, func(s *side) []int32 {
		w := world{spec: fixture.Spec("web", fixture.CPU(50)), statusReplicas: 2}
		w.addPods(2, "500m")
		counts := []int32{s.begin(w, 2)}
		w.pods, w.usage = nil, nil
		w.addPods(2, "100m")
		for range 3 {
			w.addPods(int(s.replicas())-len(w.pods), "", phase("Pending"))
			w.statusReplicas = s.replicas()
			counts = append(counts, s.after(syncPeriod, w))
		}
		return counts
	})
}

// One sync asks for 20 of 2 replicas. The last three have samples that are too low.
func TestARecommendationThatIsConfirmed(t *testing.T) {
	plain := world{spec: fixture.Spec("web")}
	busy, low := asking(plain, "20"), asking(plain, "1")
	refused, partial := busy, low
	refused.fault.refused = true
	partial.values = nil
	partial.set("queue", "1", adapterNaN)
	for name, c := range map[string]struct {
		first, second world
		stock, ours   []int32
	}{
		"the next sync agrees":      {busy, busy, []int32{16, 20, 20}, []int32{16, 20, 20}},
		"the next sync fails":       {busy, failing(busy), []int32{8, 16, 20}, []int32{8, 16, 20}},
		"the next sync has a NaN":   {busy, partial, []int32{16, 20, 20}, []int32{16, 20, 20}},
		"its own write was refused": {refused, low, []int32{8, 16, 20}, []int32{4, 4, 4}},
	} {
		onBoth(t, stabilization, name, c.stock, c.ours, func(s *side) []int32 {
			s.begin(c.first, 2)
			s.after(syncPeriod, c.second)
			return []int32{s.after(syncPeriod, low), s.after(syncPeriod, low), s.after(syncPeriod, low)}
		})
	}
	onBoth(t, stabilization, "every pod restarts", 8, 8, func(s *side) int32 {
		saturated := world{spec: fixture.Spec("web", fixture.CPU(50)), statusReplicas: 2}
		restarted := saturated
		saturated.addPods(2, "200m")
		s.begin(saturated, 2)
		restarted.addPods(2, "10m", startedAt("app", time.Now()), unreadySince(0))
		return s.after(syncPeriod, restarted)
	})
}

// Someone scales from 4 to 40. The metric is above target, then within tolerance, and then the new pods are ready.
func TestUnreadyReplicasThatSomeoneAddedAreNotKept(t *testing.T) {
	onBoth(t, direction, "within tolerance", []int32{5, 5, 5}, []int32{5, 5, 5}, func(s *side) []int32 {
		latency := func(value string, ready, starting int) world {
			w := world{spec: fixture.Spec("web", queue(fixture.Value("100")))}
			w.addPods(ready, "")
			w.addPods(starting, "", unreadySince(0))
			w.set("queue", value)
			return w
		}
		s.begin(latency("100", 4, 0), 4)
		s.show(latency("120", 4, 36), 40)
		return []int32{
			s.after(syncPeriod, latency("120", 4, 36)),
			s.after(syncPeriod, latency("105", 4, int(s.replicas())-4)),
			s.after(syncPeriod, latency("10", int(s.replicas()), 0)),
		}
	})
}

// After ten minutes at 10 replicas the load falls to 2. A minute later, one sync is in doubt.
func TestDoubtDoesNotRestartTheWindow(t *testing.T) {
	for name, c := range map[string]struct {
		metric autoscalingv2.MetricSpec
		doubt  func(*world)
	}{
		"a NaN series":  {queue(fixture.Average("50")), func(w *world) { w.addPods(10, ""); w.set("queue", "50", adapterNaN) }},
		"a NaN sidecar": {fixture.CPU(50), func(w *world) { w.addPods(10, "10m"); w.addEntry("sidecar", adapterNaN) }},
		"one NaN container": {fixture.CPU(50), func(w *world) {
			w.addPods(5, "10m")
			w.addEntry("sidecar", adapterNaN)
			w.addPods(5, "10m")
		}},
		"restarts": {fixture.CPU(50), func(w *world) { w.addPods(10, "10m", startedAt("app", time.Now()), unreadySince(0)) }},
		"few ready pods": {queue(fixture.Value("500")), func(w *world) {
			w.addPods(1, "")
			w.addPods(9, "", unreadySince(0))
			w.set("queue", "1000")
		}},
	} {
		onBoth(t, stabilization, name, []int32{10, 2}, []int32{10, 2}, func(s *side) []int32 {
			empty := world{spec: fixture.Spec("web", c.metric), statusReplicas: 10}
			steady, idle, doubtful := empty, empty, empty
			steady.addPods(10, "50m")
			steady.set("queue", "500")
			idle.addPods(10, "10m")
			idle.set("queue", "100")
			s.begin(steady, 10)
			virtual.Advance(10 * time.Minute)
			s.after(time.Minute, idle)
			c.doubt(&doubtful)
			s.after(syncPeriod, doubtful)
			return []int32{s.after(4*time.Minute-2*syncPeriod, idle), s.after(syncPeriod, idle)}
		})
	}
}

func TestTooFewReadyPodsDoNotDelayAScaleUp(t *testing.T) {
	onBoth(t, direction, "beside an invalid metric", 7, 7, func(s *side) int32 {
		starting := withWindows(60, 300)
		starting.spec.Metrics = []autoscalingv2.MetricSpec{queue(fixture.Value("100")), fixture.CPU(50)}
		starting.set("queue", "230")
		ready := starting
		starting.addPods(3, "", unreadySince(0))
		ready.addPods(3, "")
		s.begin(starting, 3)
		virtual.Advance(2 * time.Minute)
		return s.after(syncPeriod, ready)
	})
}

func TestATargetThatIsRecreated(t *testing.T) {
	for name, c := range map[string]struct {
		world world
		next  func(world) world
		want  []int32
	}{
		"no behavior":       {world{spec: fixture.Spec("web")}, func(w world) world { return asking(w, "2") }, []int32{4, 8, 16, 16}},
		"a scale-up window": {withWindows(300, 300), func(w world) world { return asking(w, "16") }, []int32{5, 10, 16, 16}},
	} {
		onBoth(t, oneTarget, name, c.want, c.want, func(s *side) (counts []int32) {
			s.begin(asking(c.world, "16"), 16)
			virtual.Advance(10 * time.Minute)
			s.Deployments.Delete(namespace, "web")
			virtual.Advance(syncPeriod)
			recreated := c.next(c.world)
			recreated.incarnation = "-2"
			s.show(recreated, 1)
			for range 4 {
				counts = append(counts, s.after(syncPeriod, recreated))
			}
			return counts
		})
	}
}

func TestAPeriodChangesOnlyThePeriod(t *testing.T) {
	setters := map[string]func(*hpav2.HorizontalPodAutoscaler, int32){
		"field": func(hpa *hpav2.HorizontalPodAutoscaler, seconds int32) {
			hpa.Spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{
				ScaleUp: stockdefaults.GenerateHPAScaleUpRules(nil), ScaleDown: stockdefaults.GenerateHPAScaleDownRules(nil), SyncPeriodSeconds: &seconds,
			}
		},
		"annotation": func(hpa *hpav2.HorizontalPodAutoscaler, seconds int32) {
			hpa.Annotations = map[string]string{annotations.SyncPeriodSeconds: strconv.Itoa(int(seconds))}
		},
	}
	for name, set := range setters {
		for seconds, ours := range map[int32][]int32{15: {2, 4, 8, 10, 10}, 5: {4, 8, 10, 10, 10}, 1: {4, 8, 10, 10, 10}} {
			// Stock has no period, so its HPA is the same one without it.
			onBoth(t, periodAlone, name+" of "+strconv.Itoa(int(seconds)), []int32{2, 4, 8, 10, 10}, ours, func(s *side) (counts []int32) {
				w := asking(world{spec: fixture.Spec("web")}, "10")
				w.spec.MinReplicas = new(int32(2))
				s.show(w, 10)
				if s.stock == nil {
					s.editHPA(func(hpa *hpav2.HorizontalPodAutoscaler) { set(hpa, seconds) })
					w.spec = s.hpa().Spec
				}
				s.start(defaultFlags)
				virtual.Advance(10 * time.Minute)
				w = asking(w, "2")
				s.show(w, 1)
				for range 5 {
					counts = append(counts, s.after(syncPeriod, w))
				}
				return counts
			})
		}
	}
}

func TestLastScaleTimeInTheFuture(t *testing.T) {
	onBoth(t, restart, "an hour ahead", 2, 2, func(s *side) int32 {
		idle := asking(withWindows(0, 0), "2")
		s.show(idle, 10)
		s.editHPA(func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.Status.DesiredReplicas = 10
			hpa.Status.LastScaleTime = new(metav1.NewTime(time.Now().Add(time.Hour)))
		})
		return s.begin(idle, 10)
	})
}
