package plugin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// none is the answer of a side that gives no count.
const none = -1

// differences has the rows of docs/differences.md that one observation can show, each for the HPA "web".
var differences = []struct {
	rule        string
	stock, ours int
	make        func(*space)
}{
	{"Finished pods", none, 4, func(s *space) { s.web(2, "100m"); s.pods(1, "", succeeded, noRequest); s.autoscale(fixture.CPU(50)) }},
	{"Finished pods", 4, 8, func(s *space) { s.web(4, "90m"); s.pods(4, "", succeeded); s.autoscale(fixture.CPU(50)) }},
	{"Finished pods", 5, 1, func(s *space) {
		s.web(1, "")
		s.pods(9, "", terminating)
		s.autoscale(s.queue("30", fixture.Value("60")))
	}},
	{"Direction", 4, 10, func(s *space) {
		s.deployment("web", 10, 10)
		s.pods(2, "")
		s.pods(8, "", unready)
		s.autoscale(s.queue("200", fixture.Value("100")))
	}},
	{"Direction", 13, 10, func(s *space) { s.rollout("43m", "43m") }},
	{"Revisions", 18, 12, func(s *space) { s.rollout("80m", "40m") }},
	{"Revisions", 10, 20, func(s *space) { s.rollout("140m", "0") }},
	{"Extra pods", 7, 5, func(s *space) {
		s.deployment("web", 5, 5)
		s.pods(8, "40m")
		s.autoscale(fixture.CPU(50), annotated(annotations.SelectionStrategy, "OwnerReferences"))
	}},
	{"Init containers", none, 8, func(s *space) {
		withInit := func(pod *corev1.Pod) { pod.Spec.InitContainers = []corev1.Container{{Name: "setup", Image: "setup"}} }
		for _, pod := range s.web(4, "100m", withInit) {
			shared.Adapter.SetUsage(s.name, pod, "setup", corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Mi")})
		}
		s.autoscale(fixture.CPU(50))
	}},
	{"Not a number", 2, 5, func(s *space) {
		s.web(5, "")
		s.answer(adapter.External, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, `{"kind": "ExternalMetricValueList", "items": [{"value": "20"}, {"value": "-9223372036854775808"}]}`)
		})
		s.autoscale(fixture.External("queue", fixture.Average("10")))
	}},
	{"Surge", 11, 10, func(s *space) { s.deployment("web", 10, 11); s.autoscale(s.queue("1000", fixture.Average("100"))) }},
	{"Surge pods", 4, 7, func(s *space) {
		s.deployment("web", 4, 6)
		s.pods(4, "110m")
		s.revision("web")
		s.pods(2, "", pending)
		s.autoscale(fixture.CPU(70))
	}},
	{"Arithmetic", 15, 14, func(s *space) { s.web(25, "28m"); s.autoscale(fixture.CPU(50)) }},
	{"Arithmetic", 1, 50, func(s *space) {
		s.web(2, "")
		shared.Adapter.SetObject(s.name, "services", "front", "hits", resource.MustParse("300M"))
		s.autoscale(fixture.Object("hits", fixture.Average("100m")))
	}},
	{"Arithmetic", 1, 50, func(s *space) { s.web(2, ""); s.autoscale(s.queue("1e30", fixture.Average("10"))) }},
	{"Requests", 2, 7, func(s *space) {
		s.web(4, "800m", func(pod *corev1.Pod) {
			pod.Spec.Containers[0].Resources.Requests = cpu("4")
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", Resources: &corev1.ResourceRequirements{Requests: cpu("1")}}}
		})
		s.autoscale(fixture.CPU(50))
	}},
	{"Requests", 4, 7, func(s *space) {
		class := &nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Handler: "vm", Overhead: &nodev1.Overhead{PodFixed: cpu("250m")}}
		must(shared.Client.NodeV1().RuntimeClasses().Create(s.t.Context(), class, metav1.CreateOptions{}))(s.t)
		s.web(4, "400m", func(pod *corev1.Pod) {
			pod.Spec.RuntimeClassName, pod.Spec.Resources = &class.Name, &corev1.ResourceRequirements{Requests: cpu("500m")}
		})
		s.autoscale(fixture.CPU(50))
	}},
	{"No pods needed", none, 4, func(s *space) {
		installWorker(s.t)
		must(dynamic.NewForConfigOrDie(shared.Config).Resource(worker.Resource()).Namespace(s.name).
			Create(s.t.Context(), worker.New("web", 2, ""), metav1.CreateOptions{}))(s.t)
		s.autoscale(s.queue("400", fixture.Average("100")), func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.Spec.ScaleTargetRef.APIVersion, hpa.Spec.ScaleTargetRef.Kind = worker.ToAPIVersionAndKind()
		})
	}},
	{"Waking", none, 2, func(s *space) { s.web(0, ""); s.autoscale(fixture.CPU(50), bounds(2, 5), scaledToZero) }},
	{"Not a number", 1, none, func(s *space) {
		s.web(4, "")
		s.answer(adapter.External, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, `{"kind": "ExternalMetricValueList", "items": [{"metricName": "queue"}]}`)
		})
		s.autoscale(fixture.External("queue", fixture.Average("10")))
	}},
	{"Gone pods", 2, 6, func(s *space) {
		values := map[string]string{}
		for i := range 8 {
			values[fmt.Sprint("gone-", i)] = "0"
		}
		for _, pod := range s.web(2, "") {
			values[pod] = "30"
		}
		s.sessions(values)
	}},
	{"Gone pods", 4, none, func(s *space) { s.web(4, ""); s.sessions(map[string]string{"": "10"}) }},
	{"Pod totals", 8, 4, func(s *space) {
		for _, pod := range s.web(4, "50m") {
			shared.Adapter.SetUsage(s.name, pod, "", cpu("50m"))
		}
		s.autoscale(fixture.CPU(50))
	}},
	{"Partial samples", 1, 6, func(s *space) {
		s.deployment("web", 4, 4)
		s.pods(3, "100m")
		s.pods(1, "-500m")
		s.autoscale(fixture.CPU(50))
	}},
	{"Restarts", 21, 4, func(s *space) {
		s.deployment("web", 4, 4)
		s.pods(3, "50m")
		s.pods(1, "900m", unready, func(pod *corev1.Pod) {
			restart := metav1.NewTime(time.Now().Add(-10 * time.Second))
			pod.Status.Conditions[0].LastTransitionTime = restart
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: restart}}}}
		})
		s.autoscale(fixture.CPU(50))
	}},
	{"Ambiguity", 5, none, func(s *space) {
		s.web(10, "50m")
		s.autoscale(fixture.CPU(50), bounds(1, 5))
		s.autoscale(fixture.CPU(50), bounds(10, 20), named("other", "web"))
	}},
	{"Ambiguity", none, 4, func(s *space) {
		s.web(2, "100m")
		s.autoscale(fixture.CPU(50))
		s.deployment("batch", 1, 1)
		s.autoscale(s.queue("10", fixture.Average("10")), named("batch", "batch"))
	}},
	{"Selection strategy", 10, 2, func(s *space) {
		s.web(2, "50m")
		s.pods(2, "200m", unowned)
		s.autoscale(fixture.CPU(50), annotated(annotations.SelectionStrategy, "OwnerReferences"))
	}},

	// In these the two agree, so there is no rule to name.
	{"", 16, 16, func(s *space) { s.rollout("110m", "0") }},
	{"", 4, 4, func(s *space) {
		s.web(2, "100m")
		s.autoscale(fixture.CPU(50))
		s.autoscale(fixture.CPU(50), named("forgotten", "web"), func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.ScaleTargetRef.Kind = "DeployMent" })
	}},
}

var worker = fixture.CustomKind("example.com", "Worker")

func installWorker(t testing.TB) { installKind(t, worker.Definition()) }

// rollout makes a target of 10 replicas with 10 pods of each of two revisions, and a target of 70%.
func (s *space) rollout(stable, canary string) {
	s.deployment("web", 10, 20)
	s.pods(10, stable)
	s.revision("web")
	s.pods(10, canary)
	s.autoscale(fixture.CPU(70))
}

// sessions autoscales on a Pods metric that has these items, whichever pods exist.
func (s *space) sessions(values map[string]string) {
	s.answer(adapter.Custom, func(w http.ResponseWriter, r *http.Request) {
		list := &customv1beta2.MetricValueList{}
		for pod, value := range values {
			list.Items = append(list.Items, customv1beta2.MetricValue{DescribedObject: corev1.ObjectReference{Name: pod}, Value: resource.MustParse(value)})
		}
		adapter.Custom.Write(w, r, list)
	})
	s.autoscale(fixture.Pods("sessions", "10"))
}

// answers has the handler of each namespace that answers its own queries.
var answers sync.Map

func (s *space) answer(api adapter.API, handler http.HandlerFunc) {
	answers.Store(s.name, handler)
	intercept(s.t, api, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if own, found := answers.Load(r.PathValue("namespace")); found {
			next = own.(http.HandlerFunc)
		}
		next.ServeHTTP(w, r)
	})
}

func says(count int) string {
	if count == none {
		return "gives no count"
	}
	return fmt.Sprint("recommends ", count)
}

func TestCheckFindsDifferences(t *testing.T) {
	spaces := make([]*space, len(differences))
	for i, row := range differences {
		spaces[i] = newSpace(t)
		row.make(spaces[i])
	}
	all := findings(t, "-A")
	for i, row := range differences {
		t.Run(row.rule, func(t *testing.T) {
			found := slices.DeleteFunc(about(all, spaces[i].name), func(f assess.Finding) bool { return f.Code != assess.CountDiffers })
			if len(found) != min(len(row.rule), 1) {
				t.Fatalf("got %+v", about(all, spaces[i].name))
			}
			for _, f := range found {
				// Each answer must end where the count does.
				words := strings.NewReplacer(",", " ", ".", " ").Replace(f.Message)
				wantText(t, words, "stock "+says(row.stock)+" ", "kube-hpa "+says(row.ours)+" ", "Rule: "+row.rule+" (")
			}
		})
	}
}
