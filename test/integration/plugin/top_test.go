package plugin

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/top"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

var memoryTarget = fixture.Resource(corev1.ResourceMemory, fixture.Average("100Mi"))

// uses sets the memory of pods, beside their CPU.
func (s *space) uses(pods []string, usedCPU, memory string) {
	for _, pod := range pods {
		used := cpu(usedCPU)
		used[corev1.ResourceMemory] = resource.MustParse(memory)
		shared.Adapter.SetUsage(s.name, pod, "app", used)
	}
}

func limitedToRequest(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Limits = cpu("100m") }

func rows(t *testing.T, args ...string) []top.Row {
	t.Helper()
	return decode[top.List](t, kubectlHPA(t, append([]string{"top", "-o", "json"}, args...)...)).Items
}

// statesOf returns the codes of the HPA "web" of a namespace, and their causes.
func statesOf(all []top.Row, namespace string) (codes, causes string) {
	i := slices.IndexFunc(all, func(r top.Row) bool { return r.Namespace == namespace && r.Name == "web" })
	if i < 0 {
		return "no row", ""
	}
	for _, state := range all[i].States {
		codes = strings.TrimSpace(codes + " " + string(state.Code))
		causes += state.Cause + "\n"
	}
	return codes, causes
}

func TestTopPutsTheWorstFirst(t *testing.T) {
	// These are in the order that top must give them.
	cases := []struct {
		make func(*space)
		row  string
	}{
		{func(s *space) { s.autoscale(fixture.CPU(50), bounds(1, 5)) }, "- 1 0 5 TargetUnavailable "},
		{func(s *space) { s.uses(s.web(3, ""), "2m", "150Mi"); s.autoscale(memoryTarget, bounds(1, 3)) },
			"memory 150Mi/100Mi (avg) 1 3 3 Unreachable,AtMaxReplicas memory is above target even in idle pods"},
		{func(s *space) { s.web(2, "95m", limitedToRequest); s.autoscale(fixture.CPU(95), bounds(1, 5)) },
			"cpu 95%/95% 1 2 5 Unreachable the cpu limit is too low for a scale-up"},
		{func(s *space) { s.web(2, "100m", limitedToRequest); s.autoscale(fixture.CPU(50), bounds(1, 2)) }, "cpu 100%/50% 1 2 2 AtMaxReplicas "},
		{func(s *space) { s.uses(s.web(3, ""), "80m", "150Mi"); s.autoscale(memoryTarget, bounds(1, 3)) }, "memory 150Mi/100Mi (avg) 1 3 3 AtMaxReplicas "},
		{func(s *space) {
			s.deployment("web", 3, 3)
			s.uses(s.pods(2, ""), "2m", "200Mi")
			s.uses(s.pods(1, ""), "2m", "20Mi")
			s.autoscale(memoryTarget, bounds(1, 3))
		}, "memory 140Mi/100Mi (avg) 1 3 3 AtMaxReplicas "},
		{func(s *space) { s.web(4, "5m"); s.autoscale(fixture.CPU(50), bounds(4, 8)) }, "cpu 5%/50% 4 4 8 Idle the minimum holds 4 where the load calls for 1"},
		{func(s *space) { s.web(2, "100m"); s.autoscale(fixture.CPU(50), bounds(1, 8)) }, "cpu 100%/50% 1 2 8 OK the load calls for 4 replicas"},
		{func(s *space) { s.web(2, "90m", limitedToRequest); s.autoscale(fixture.CPU(90), bounds(1, 5)) }, "cpu 90%/90% 1 2 5 OK -"},
		{func(s *space) { s.web(4, "30m"); s.autoscale(fixture.CPU(50), bounds(4, 8)) }, "cpu 30%/50% 4 4 8 OK -"},
		{func(s *space) { s.web(1, "1m"); s.autoscale(fixture.CPU(50), bounds(1, 8)) }, "cpu 1%/50% 1 1 8 OK -"},
	}
	want := []string{"NAMESPACE NAME LOAD/TARGET MIN REPLICAS MAX STATE CAUSE"}
	for _, c := range cases {
		s := newSpace(t)
		c.make(s)
		want = append(want, s.name+" web "+c.row)
	}
	r := kubectlHPA(t, "top", "-A")
	got := slices.Collect(strings.Lines(words(r)))
	if len(got) != len(want) || r.exit != 0 || r.stderr != "" {
		t.Fatalf("got %+v", r)
	}
	for i := range want {
		if !strings.HasPrefix(got[i], want[i]) {
			t.Errorf("line %d: got %q, want %q", i, got[i], want[i])
		}
	}
	if r := kubectlHPA(t, "top", "-A", "-l", "team=none"); r != (result{stderr: "No HPAs found in any namespace.\n"}) {
		t.Errorf("with -l: %+v", r)
	}
}

func TestTopSparesTheAdapter(t *testing.T) {
	s := newSpace(t)
	s.web(2, "")
	s.autoscale(s.queue("60", fixture.Average("10")), bounds(1, 10), func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Status.CurrentReplicas, hpa.Status.DesiredReplicas = 2, 2
		hpa.Status.CurrentMetrics = []autoscalingv2.MetricStatus{{Type: autoscalingv2.ExternalMetricSourceType, External: &autoscalingv2.ExternalMetricStatus{
			Metric: autoscalingv2.MetricIdentifier{Name: "queue"}, Current: autoscalingv2.MetricValueStatus{AverageValue: new(resource.MustParse("11"))},
		}}}
	})
	wantText(t, words(kubectlHPA(t, "top", "-n", s.name)), "web queue 11/10 (avg) 1 2 10 OK")
	wantText(t, words(kubectlHPA(t, "top", "-n", s.name, "--fresh")), "web queue 30/10 (avg) 1 2 10 OK")

	t.Log("After a change of the count, the average in the status is of another count.")
	s.patchDeployment(`{"spec":{"replicas":3}}`)
	wantText(t, words(kubectlHPA(t, "top", "-n", s.name)), "web queue 20/10 (avg) 1 3 10 OK")
}

func (s *space) patchDeployment(patch string, subresources ...string) {
	must(shared.Client.AppsV1().Deployments(s.name).Patch(s.t.Context(), "web", types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresources...))(s.t)
}

func (s *space) awaitDesired(replicas int32) {
	s.await(func(status *hpav2.HorizontalPodAutoscalerStatus) bool { return status.DesiredReplicas == replicas })
}

// follow waits until the HPA has set a count, and makes the Deployment say that it has the pods.
func (s *space) follow(replicas int32) {
	s.awaitDesired(replicas)
	s.patchDeployment(fmt.Sprintf(`{"status":{"replicas":%d}}`, replicas), "status")
}

// runsAway makes an HPA whose pods are all above its memory target, and returns a function that gives its target that many.
// All pods exist from the start, and one write widens the selector. A sync that saw only some of a step's pods would add a step.
func (s *space) runsAway(most int32) (setPods func(int32)) {
	installWorker(s.t)
	workers := dynamic.NewForConfigOrDie(shared.Config).Resource(worker.Resource()).Namespace(s.name)
	target := must(workers.Create(s.t.Context(), worker.New("web", 2, "name in (pod-1,pod-2)"), metav1.CreateOptions{}))(s.t)
	s.owner = []metav1.OwnerReference{*metav1.NewControllerRef(target, worker.GroupVersionKind)}
	pods := s.pods(int(most), "", func(pod *corev1.Pod) { pod.Labels["name"] = pod.Name })
	s.uses(pods, "80m", "150Mi")
	s.autoscale(memoryTarget, bounds(1, most), func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Spec.ScaleTargetRef.APIVersion, hpa.Spec.ScaleTargetRef.Kind = worker.ToAPIVersionAndKind()
	})
	return func(count int32) {
		patch := fmt.Appendf(nil, `{"status":{"replicas":%d,"selector":"name in (%s)"}}`, count, strings.Join(pods[:count], ","))
		must(workers.Patch(s.t.Context(), "web", types.MergePatchType, patch, metav1.PatchOptions{}))(s.t)
	}
}

func TestTopMarksWhatAManagerDid(t *testing.T) {
	for _, manager := range []string{stockManager, ourManager} {
		t.Run(manager, func(t *testing.T) {
			flapping, rising, runaway := newSpace(t), newSpace(t), newSpace(t)
			for _, s := range []*space{flapping, rising} {
				s.web(2, "")
				s.autoscale(s.queue("2", fixture.Average("1")), bounds(1, 100))
			}
			setPods := runaway.runsAway(10)
			connection := startManager(t, manager)

			// No count is set more than twice, since an event keeps only the first and the last time of its repeats.
			for round, step := range []struct{ flapping, rising, runaway int32 }{{6, 3, 3}, {2, 5, 5}, {6, 8, 8}, {2, 12, 10}, {7, 18, 10}, {3, 9, 10}} {
				flapping.queue(fmt.Sprint(step.flapping), fixture.Average("1"))
				rising.queue(fmt.Sprint(step.rising), fixture.Average("1"))
				flapping.follow(step.flapping)
				rising.follow(step.rising)
				runaway.awaitDesired(step.runaway)
				// Events tell the order of rescales only to the second.
				time.Sleep(time.Second)
				setPods(step.runaway)
				if round == 1 {
					if codes, _ := statesOf(rows(t, "-n", flapping.name, connection), flapping.name); strings.Contains(codes, "Flapping") {
						t.Errorf("after one spike: %s", codes)
					}
				}
			}
			clustertest.Eventually(t, func() error {
				all := rows(t, "-A", connection)
				for s, want := range map[*space]string{flapping: "Flapping", rising: "", runaway: "Unreachable AtMaxReplicas"} {
					if codes, causes := statesOf(all, s.name); codes != want {
						return fmt.Errorf("want %q, got %q: %s", want, codes, causes)
					}
				}
				return nil
			})
		})
	}
}

// wantTopToAgree is for the incidents, which check has been seen to find.
func wantTopToAgree(t *testing.T, manager, connection string, spaces map[string]*space) {
	all := rows(t, "-A", "-l", "!slow", connection)
	for _, incident := range incidents {
		want, special := incident.under[manager]
		if !special {
			want = incident.want
		}
		if codes, causes := statesOf(all, spaces[incident.name].name); codes != strings.TrimSpace(strings.TrimSuffix(want.codes, "CountDiffers")) {
			t.Errorf("%s: want %q, got %q: %s", incident.name, want.codes, codes, causes)
		}
	}
	for incident, want := range map[string]string{"refused by a policy": "a policy refuses", "unschedulable": "unschedulable"} {
		_, causes := statesOf(all, spaces[incident].name)
		wantText(t, causes, want)
	}
	for incident, want := range map[string]struct{ stock, ours string }{
		"a schedule with a higher maximum": {" 1 2 2 NotInForce", " 1 4 8 OK "},
		"warming up at the maximum":        {"cpu 100%/50% 1 2 2 NotInForce", "OK 2 pods warming up"},
		"a busy neighbor":                  {"cpu 100%/50%", "cpu 50%/50%"},
		"asleep under KEDA":                {"OK at zero until", "OK at zero until"},
		"parked":                           {"StuckAtZero", "OK parked by schedule always"},
	} {
		table := words(kubectlHPA(t, "top", "-n", spaces[incident].name, connection))
		if manager == stockManager {
			wantText(t, table, want.stock)
		} else {
			wantText(t, table, want.ours)
		}
	}
}
