package plugin

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/api/client/clientset"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/why"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const onlyHPAs = "--controllers=horizontalpodautoscaling"

// install adds kube-hpa's API server to the cluster, and returns it with a function that starts kube-hpa's manager.
func install(t *testing.T) (server *localcluster.APIServer, startManager func(flags ...string) *localcluster.Manager) {
	server = clustertest.StartAPIServer(t, shared, localcluster.APIServerOptions{Gates: localcluster.AllGates})
	clustertest.Must(t, server.AwaitMetrics(t.Context()))
	return server, func(flags ...string) *localcluster.Manager {
		return clustertest.StartManager(t, shared, localcluster.ManagerOptions{
			Gates: localcluster.AllGates, Server: server.Config.Host, Flags: append(flags, onlyHPAs),
		})
	}
}

// words lets a test ignore how columns are aligned.
func words(r result) string { return regexp.MustCompile(` +`).ReplaceAllString(r.stdout, " ") }

func TestWhyOnStockAgreesWithTheManager(t *testing.T) {
	cases := map[string]string{}
	for _, fault := range faults {
		s := newSpace(t)
		cases[s.name] = fault.name
		fault.make(s)
	}
	for _, row := range differences {
		s := newSpace(t)
		cases[s.name] = fmt.Sprint(row.rule, " ", row.stock, " ", row.ours)
		row.make(s)
	}
	foretold := decode[why.List](t, kubectlHPA(t, "why", "-A", "-o", "json")).Items
	if len(foretold) < len(cases) {
		t.Fatalf("want a decision for each of %d cases, got %+v", len(cases), foretold)
	}

	// Only the first decision is made on the same state, since it may scale the target. A second could replace it before it is stored.
	server, startManager := install(t)
	hpas := clientset.NewForConfigOrDie(server.Config).AutoscalingV2().HorizontalPodAutoscalers("")
	changes := must(watchtools.NewRetryWatcherWithContext(t.Context(),
		must(hpas.List(t.Context(), metav1.ListOptions{}))(t).ResourceVersion, &cache.ListWatch{WatchFuncWithContext: hpas.Watch}))(t)
	defer changes.Stop()
	startManager("--horizontal-pod-autoscaler-sync-period=10000h")
	decided := map[cache.ObjectName]*hpav2.ScaleDecision{}
	for timeout := time.After(clustertest.Timeout); len(decided) < len(foretold); {
		select {
		case change := <-changes.ResultChan():
			hpa := change.Object.(*hpav2.HorizontalPodAutoscaler)
			if name := cache.MetaObjectToName(hpa); decided[name] == nil && hpa.Status.LastScaleDecision != nil {
				decided[name] = hpa.Status.LastScaleDecision
			}
		case <-timeout:
			t.Fatalf("the manager decided for %d of %d HPAs", len(decided), len(foretold))
		}
	}
	for _, item := range foretold {
		item.Decision.Message, _, _ = strings.Cut(item.Decision.Message, "; earlier syncs are not known")
		got := decided[cache.NewObjectName(item.Namespace, item.Name)]
		if !strings.HasPrefix(got.Message, item.Decision.Message) {
			t.Errorf("%s: the manager says %q, and why %q", cases[item.Namespace], got.Message, item.Decision.Message)
		}
		if diff := cmp.Diff(got, item.Decision, cmpopts.IgnoreFields(hpav2.ScaleDecision{}, "LastTransitionTime", "Message")); diff != "" {
			t.Errorf("%s, HPA %s (-manager +why):\n%s", cases[item.Namespace], item.Name, diff)
		}
	}
}

func TestWhyShowsFiguresAndPods(t *testing.T) {
	s := newSpace(t)
	s.web(3, "60m")
	s.pods(1, "", succeeded)
	s.pods(1, "60m", unowned)
	s.pods(1, "")
	s.autoscale(s.queue("14", fixture.Average("2")), bounds(1, 6), func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, fixture.CPU(60))
	})
	r := kubectlHPA(t, "why", "-n", s.name, "web")
	wantText(t, words(r), "MaxReplicas, scale up from 3 to 6", "queue External 4.67 (avg) 2 (avg) 7 AboveTarget", "cpu Resource 60% 60% 3 WithinTolerance",
		"Counted: pod-1, pod-2, pod-3\n", "finished or terminating: pod-4\n", "not owned: pod-5\n", "without a sample: pod-6\n", "--tolerance=0.1 ")
	if r.exit != 0 || r.stderr != "" {
		t.Errorf("got %+v", r)
	}

	d := decode[hpav2.ScaleDecision](t, kubectlHPA(t, "why", "-n", s.name, "web", "-o", "json", "--horizontal-pod-autoscaler-tolerance=2"))
	if d.Reason != hpav2.ReasonWithinTolerance || d.DesiredReplicas != 3 {
		t.Errorf("with a wide tolerance: %+v", d)
	}
}

func TestWhyTakesAHoldOnlyFromConditions(t *testing.T) {
	down, up := newSpace(t), newSpace(t)
	down.web(4, "10m")
	down.autoscale(fixture.CPU(50), func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.Behavior = nil })
	up.web(2, "100m")
	up.autoscale(fixture.CPU(50), func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.Behavior.ScaleUp = fixture.Rules(600) })
	wantText(t, words(kubectlHPA(t, "why", "-n", down.name, "web")), "MetricRecommendation, scale down from 4 to 1", "earlier syncs are not known")

	clustertest.StartManager(t, shared, localcluster.ManagerOptions{Build: localcluster.Stock, Flags: []string{onlyHPAs}})
	for s, want := range map[*space]string{down: "scale-down stabilization window holds 4", up: "scale-up stabilization window holds 2"} {
		s.await(func(status *hpav2.HorizontalPodAutoscalerStatus) bool {
			return len(status.CurrentMetrics) > 0 && status.CurrentMetrics[0].Resource != nil
		})
		wantText(t, words(kubectlHPA(t, "why", "-n", s.name, "web")), "It decided: stay at", "The same count", want, "the hold that the HPA's conditions report")
	}
}

func TestWhyUsesTheStoredDecisionWhileItIsCurrent(t *testing.T) {
	server, startManager := install(t)
	s := newSpace(t)
	s.web(4, "10m")
	s.autoscale(fixture.CPU(50), func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.Behavior = nil })
	s.hpas = clientset.NewForConfigOrDie(server.Config).AutoscalingV2().HorizontalPodAutoscalers(s.name)
	manager := startManager()
	s.await(func(status *hpav2.HorizontalPodAutoscalerStatus) bool {
		return status.LastScaleDecision != nil && status.LastScaleDecision.Reason == hpav2.ReasonStabilized
	})
	manager.Kill()

	explain := func(args ...string) string {
		return words(kubectlHPA(t, append([]string{"why", "web", "-n", s.name, "--kubeconfig", server.Kubeconfig}, args...)...))
	}
	wantText(t, explain(), "the decision that the controller stored", "Stabilization: 4, for another", "cpu Resource 10% 50% 1 ")
	wantText(t, explain("--fresh"), "decided now")
	must(s.hpas.Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec":{"maxReplicas":3}}`), metav1.PatchOptions{}))(t)
	wantText(t, explain(), "decided now", "MaxReplicas, scale down from 4 to 3")
}

func (s *space) await(is func(*hpav2.HorizontalPodAutoscalerStatus) bool) {
	clustertest.Eventually(s.t, func() error {
		if hpa := must(s.hpas.Get(s.t.Context(), "web", metav1.GetOptions{}))(s.t); !is(&hpa.Status) {
			return fmt.Errorf("the status is %+v", hpa.Status)
		}
		return nil
	})
}
