package plugin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/api/client/clientset"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// faults has the findings of the HPA "web" in each state, and the text of the first.
var faults = []struct {
	name  string
	make  func(*space)
	codes []assess.Code
	text  []string
}{
	{name: "healthy", make: func(s *space) { s.web(2, "50m"); s.autoscale(fixture.CPU(50)) }},
	{name: "about to scale", make: func(s *space) { s.web(2, "400m"); s.autoscale(fixture.CPU(50)) }},
	{name: "idle at its minimum", make: func(s *space) { s.web(2, "1m"); s.autoscale(fixture.CPU(50), bounds(2, 5)) }},
	{name: "content at its maximum", make: func(s *space) { s.web(2, "50m"); s.autoscale(fixture.CPU(50), bounds(1, 2)) }},
	{name: "idle at zero", make: func(s *space) {
		s.web(0, "")
		s.autoscale(s.queue("0", fixture.Average("10")), bounds(0, 5), scaledToZero, func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.Spec.Metrics = append(hpa.Spec.Metrics, fixture.CPU(50))
		})
	}},
	{name: "idle under KEDA", make: func(s *space) {
		s.web(0, "")
		s.autoscale(s.queue("0", fixture.Average("10")), func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.OwnerReferences = []metav1.OwnerReference{{APIVersion: "keda.sh/v1alpha1", Kind: "ScaledObject", Name: "web", UID: "1"}}
		})
	}},
	{"at its maximum", func(s *space) { s.web(2, "100m"); s.autoscale(fixture.CPU(50), bounds(1, 2)) },
		[]assess.Code{assess.AtMaxReplicas}, []string{"cpu asks for 4 replicas", `'{"spec":{"maxReplicas":4}}'`}},
	{"no target", func(s *space) { s.autoscale(fixture.CPU(50)) },
		[]assess.Code{assess.TargetUnavailable}, []string{`deployments.apps "web" not found`}},
	{"a misspelt kind", func(s *space) {
		s.web(2, "50m")
		s.autoscale(fixture.CPU(50), func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.ScaleTargetRef.Kind = "DeployMent" })
	}, []assess.Code{assess.TargetUnavailable}, []string{`no matches for kind "DeployMent"`}},
	{"no request and no sample", func(s *space) { s.web(2, "", noRequest); s.autoscale(fixture.CPU(50)) },
		[]assess.Code{assess.MissingRequest}, []string{"missing request for cpu in container app", "edit deployments.apps/web"}},
	{"a neighbor without a request", func(s *space) { s.web(2, "100m"); s.pods(1, "1m", unowned, noRequest); s.autoscale(fixture.CPU(50)) },
		[]assess.Code{assess.MissingRequest, assess.UnownedPods}, []string{"which the target does not own", "selection-strategy=OwnerReferences"}},
	{"an unknown metric", func(s *space) { s.web(2, "50m"); s.autoscale(fixture.External("typo", fixture.Average("1"))) },
		[]assess.Code{assess.InvalidMetric}, []string{"external metric typo: unable to fetch"}},
	{"a shared selector", func(s *space) {
		s.web(2, "50m")
		s.deployment("batch", 2, 2)
		s.pods(2, "200m")
		s.autoscale(fixture.CPU(50))
	}, []assess.Code{assess.UnownedPods}, []string{"2 pods that its target does not own (pod-3, pod-4); LabelSelector gives 10 replicas, and OwnerReferences gives 2 replicas"}},
	{"a shared selector with two HPAs", func(s *space) {
		s.web(2, "50m")
		s.deployment("batch", 2, 2)
		s.pods(2, "200m")
		s.autoscale(fixture.CPU(50))
		s.autoscale(fixture.CPU(50), named("batch", "batch"))
	}, []assess.Code{assess.AmbiguousSelector, assess.UnownedPods}, []string{"batch counts some of them too", "hpa/web hpa/batch"}},
	{"two HPAs on one target", func(s *space) {
		s.web(2, "50m")
		s.autoscale(fixture.CPU(50))
		s.autoscale(fixture.CPU(50), named("old", "web"))
	}, []assess.Code{assess.AmbiguousSelector}, []string{"old has it too"}},
	{"paused", func(s *space) { s.web(2, "50m"); s.autoscale(fixture.CPU(50), annotated(annotations.Paused, "true")) },
		[]assess.Code{assess.Paused}, []string{"with no end", "hpa/web kube-hpa.io/paused-"}},
	{"restored at zero", func(s *space) { s.web(0, ""); s.autoscale(s.queue("100", fixture.Average("10")), bounds(0, 5)) },
		[]assess.Code{assess.StuckAtZero}, []string{"scale deployments.apps/web --replicas=1"}},
	{"a bad annotation", func(s *space) {
		s.web(2, "50m")
		s.autoscale(fixture.CPU(50), annotated(annotations.FallbackReplicas, "many"))
	},
		[]assess.Code{assess.BadAnnotation}, []string{`fallback-replicas must be a whole number`}},
}

func about(all []assess.Finding, namespace string) []assess.Finding {
	return slices.DeleteFunc(slices.Clone(all), func(f assess.Finding) bool { return f.Namespace != namespace || f.Name != "web" })
}

func TestCheckFindsFaults(t *testing.T) {
	spaces := make([]*space, len(faults))
	for i, fault := range faults {
		spaces[i] = newSpace(t)
		fault.make(spaces[i])
	}
	all := findings(t, "-A")
	if !slices.IsSortedFunc(all, func(a, b assess.Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) }) {
		t.Errorf("a warning comes before an error: %+v", all)
	}
	for i, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			found := about(all, spaces[i].name)
			var codes []assess.Code
			for _, f := range found {
				codes = append(codes, f.Code)
			}
			if !slices.Equal(codes, fault.codes) {
				t.Fatalf("want %v, got %+v", fault.codes, found)
			}
			if len(found) > 0 {
				wantText(t, found[0].Message+"\n"+found[0].Fix, fault.text...)
			}
		})
	}
}

func TestSuggestedCommandsMendTheHPA(t *testing.T) {
	s := newSpace(t)
	s.web(2, "100m")
	s.autoscale(fixture.CPU(50), bounds(1, 2), annotated(annotations.Paused, "true"))
	found := findings(t, "-n", s.name, "--kubeconfig", shared.Kubeconfig)
	if len(found) != 2 {
		t.Fatalf("want AtMaxReplicas and Paused, got %+v", found)
	}
	for _, f := range found {
		_, command, _ := strings.Cut(f.Fix, ": ")
		wantText(t, command, "--kubeconfig "+shared.Kubeconfig)
		if r := run(t, nil, "sh", "-c", command); r.exit != 0 {
			t.Errorf("%s: %+v", command, r)
		}
	}
	if r := kubectlHPA(t, "check", "-n", s.name); r != (result{stdout: "No findings in 1 HPA.\n"}) {
		t.Errorf("after the fixes: %+v", r)
	}
}

func TestSuggestedStrategyOverridesTheField(t *testing.T) {
	server, _ := install(t)
	byLabel := func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.SelectionStrategy = new(hpav2.LabelSelector) }
	for code, create := range map[assess.Code]func(*space){
		assess.MissingRequest: func(s *space) { s.pods(1, "1m", unowned, noRequest); s.autoscale(fixture.CPU(50), byLabel) },
		assess.AmbiguousSelector: func(s *space) {
			s.deployment("batch", 1, 1)
			s.pods(1, "50m")
			s.autoscale(fixture.CPU(50))
			s.autoscale(fixture.CPU(50), named("batch", "batch"), byLabel)
		},
	} {
		t.Run(string(code), func(t *testing.T) {
			s := newSpace(t)
			s.hpas = clientset.NewForConfigOrDie(server.Config).AutoscalingV2().HorizontalPodAutoscalers(s.name)
			s.web(2, "50m")
			create(s)
			found := about(findings(t, "-n", s.name, "--kubeconfig", server.Kubeconfig), s.name)
			if len(found) == 0 || found[0].Code != code {
				t.Fatalf("want %s first, got %+v", code, found)
			}
			_, command, _ := strings.Cut(found[0].Fix, ": ")
			r := run(t, nil, "sh", "-c", command)
			if left := findings(t, "-n", s.name, "--kubeconfig", server.Kubeconfig); len(left) > 0 {
				t.Errorf("%s gave %+v, and left %+v", command, r, left)
			}
		})
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	s := newSpace(t)
	s.web(1, "50m")
	s.autoscale(fixture.External("queue\x1b[2J\nerror: forged", fixture.Average("1")))
	intercept(t, adapter.External, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, "down\x1b]0;title\a\u202e", http.StatusInternalServerError)
	})
	for _, command := range []string{"check", "why"} {
		r := kubectlHPA(t, command, "-n", s.name)
		if text := r.stdout + r.stderr; !strings.Contains(text, "down") || strings.ContainsAny(text, "\x1b\a\u202e") || strings.Contains(text, "\nerror: forged") {
			t.Errorf("%s: %q", command, text)
		}
	}
}

func intercept(t testing.TB, api adapter.API, interceptor adapter.Interceptor) {
	shared.Adapter.Intercept(api, interceptor)
	t.Cleanup(func() { shared.Adapter.Intercept(api, nil) })
}

func TestUsageIsListedOnceUnlessThatFails(t *testing.T) {
	s := newSpace(t)
	for _, name := range []string{"a", "b", "c"} {
		s.app = name
		s.deployment(name, 1, 1)
		s.pods(1, "50m")
		s.autoscale(fixture.CPU(50), named(name, name))
	}
	isWide := func(r *http.Request) bool { return !r.URL.Query().Has("labelSelector") }
	underEachWideList(t, isWide, 3, func(t *testing.T) {
		if found := findings(t, "-n", s.name); len(found) > 0 {
			t.Errorf("want no findings, got %+v", found)
		}
	})
}

// underEachWideList runs a test with a list of usage that works, and with some that must be followed by narrower ones.
func underEachWideList(t *testing.T, isWide func(*http.Request) bool, narrower int32, test func(*testing.T)) {
	for name, c := range map[string]struct {
		wideList http.HandlerFunc
		queries  int32
	}{
		"works": {nil, 1},
		"is empty": {func(w http.ResponseWriter, r *http.Request) {
			adapter.Resource.Write(w, r, &metricsv1beta1.PodMetricsList{})
		}, 1 + narrower},
		"fails": {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }, 1 + narrower},
	} {
		t.Run(name, func(t *testing.T) {
			var queries atomic.Int32
			intercept(t, adapter.Resource, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				queries.Add(1)
				if c.wideList != nil && isWide(r) {
					next = c.wideList
				}
				next.ServeHTTP(w, r)
			})
			test(t)
			if queries.Load() != c.queries {
				t.Errorf("want %d queries, got %d", c.queries, queries.Load())
			}
		})
	}
}

func TestChoosingHPAs(t *testing.T) {
	s := newSpace(t)
	s.web(1, "50m")
	s.autoscale(fixture.CPU(50), func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Labels = map[string]string{"team": "shop"} })
	s.autoscale(fixture.CPU(50), named("old", "web"))
	for _, choice := range []string{"web", "hpa/web", "--selector=team=shop"} {
		var got []string
		for _, f := range findings(t, "-n", s.name, choice) {
			got = append(got, fmt.Sprint(f.Name, " ", f.Code))
		}
		if diff := cmp.Diff([]string{"web AmbiguousSelector"}, got); diff != "" {
			t.Errorf("%s: %s", choice, diff)
		}
	}
	if r := kubectlHPA(t, "check", "-n", s.name, "typo"); r.exit != 2 || !strings.Contains(r.stderr, `there is no HPA "typo" in namespace `+s.name) {
		t.Errorf("got %+v", r)
	}
}
