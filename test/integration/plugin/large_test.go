package plugin

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/check"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func externalStatus(metric autoscalingv2.MetricSpec, average string) autoscalingv2.MetricStatus {
	return autoscalingv2.MetricStatus{Type: metric.Type, External: &autoscalingv2.ExternalMetricStatus{
		Metric: metric.External.Metric, Current: autoscalingv2.MetricValueStatus{AverageValue: new(resource.MustParse(average))},
	}}
}

func codesByName(found []assess.Finding) map[string]assess.Code {
	codes := map[string]assess.Code{}
	for _, f := range found {
		codes[f.Name] += f.Code
	}
	return codes
}

// settled creates a Deployment of one replica, and an HPA whose status has a value for the External metric of its name.
func (s *space) settled(name, value string, edits ...hpaEdit) {
	s.app = name
	s.deployment(name, 1, 1)
	metric := fixture.External(name, fixture.Average("10"))
	status := func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Status.CurrentReplicas, hpa.Status.DesiredReplicas = 1, 1
		hpa.Status.CurrentMetrics = []autoscalingv2.MetricStatus{externalStatus(metric, value)}
	}
	s.autoscale(metric, append([]hpaEdit{
		named(name, name), bounds(1, 1), status,
		trueCondition(autoscalingv2.AbleToScale, "ReadyForNewScale"), trueCondition(autoscalingv2.ScalingActive, "ValidMetricFound"),
	}, edits...)...)
}

func TestCheckSparesTheAdapterOnlyOnRequest(t *testing.T) {
	const healthy = 201
	s := newSpace(t)
	// The adapter has no metric for these, and no status may hide that.
	doubtful := map[string]hpaEdit{
		"failing":   func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Status.Conditions[1].Status = corev1.ConditionFalse },
		"rescaling": func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Status.CurrentReplicas = 2 },
		"edited": func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.Spec.Metrics[0].External.Metric.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"queue": "other"}}
		},
	}
	want := map[string]assess.Code{"full": assess.AtMaxReplicas}
	for name, edit := range doubtful {
		s.settled(name, "10", edit)
		want[name] = assess.InvalidMetric
	}
	s.settled("full", "20")
	shared.Adapter.SetExternal(s.name, "full", resource.MustParse("20"))
	var names []string
	for i := range healthy {
		names = append(names, fmt.Sprint("web-", i))
		s.settled(names[i], "10")
		shared.Adapter.SetExternal(s.name, names[i], resource.MustParse("10"))
	}
	var queries atomic.Int32
	var down atomic.Bool
	intercept(t, adapter.External, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		queries.Add(1)
		if down.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	})
	checkAll := func(args ...string) check.Report {
		t.Helper()
		queries.Store(0)
		return decode[check.Report](t, kubectlHPA(t, append([]string{"check", "-n", s.name, "-o", "json", "--metrics-qps=1000"}, args...)...))
	}

	for _, c := range []struct {
		args    []string
		queries int
	}{{[]string{"--fresh=false"}, len(doubtful)}, {nil, len(want) + healthy}, {[]string{"--fresh"}, len(want) + healthy}} {
		report := checkAll(c.args...)
		if diff := cmp.Diff(want, codesByName(report.Findings)); diff != "" {
			t.Errorf("%v (-want +got):\n%s", c.args, diff)
		}
		if asked := int(queries.Load()); asked != c.queries || asked+report.FromStatus != len(want)+healthy {
			t.Errorf("%v: want %d queries, got %d, and %d values from statuses", c.args, c.queries, asked, report.FromStatus)
		}
	}
	if report := checkAll(names...); report.FromStatus != 0 || queries.Load() != healthy {
		t.Errorf("by name: got %d queries and %+v", queries.Load(), report)
	}

	t.Log("One metric breaks, and its status does not show that yet.")
	shared.Adapter.SetExternal(s.name, names[200], resource.MustParse("-9223372036854775808m"))
	if got := codesByName(checkAll().Findings); got[names[200]] == "" {
		t.Errorf("got %v", got)
	}

	t.Log("The adapter fails, and no status shows that yet.")
	down.Store(true)
	report, failing := checkAll(), 0
	for _, f := range report.Findings {
		failing += 1 + len(f.Others)
	}
	if report.FromStatus != 0 || failing != len(want)+healthy {
		t.Errorf("got %d failing HPAs, and %d values from statuses", failing, report.FromStatus)
	}
}

// The scale subresource is the reference, and is all that a user has who may not read the CRD.
func TestListedCustomTargetsAreAsTheirScales(t *testing.T) {
	s := newSpace(t)
	kind := fixture.CustomKind(s.name+".example.com", "Canary")
	installKind(t, kind.Definition())
	countless := kind.New("countless", 1, "app=countless")
	unstructured.RemoveNestedField(countless.Object, "spec", "replicas")
	for _, object := range []*unstructured.Unstructured{kind.New("fine", 4, "app=fine"), kind.New("full", 2, "app=full"), countless} {
		must(dynamic.NewForConfigOrDie(shared.Config).Resource(kind.Resource()).Namespace(s.name).Create(t.Context(), object, metav1.CreateOptions{}))(t)
	}
	for name, most := range map[string]int32{"fine": 9, "full": 2, "countless": 9, "absent": 9} {
		s.autoscale(s.queue("40", fixture.Average("10")), named(name, name), bounds(1, most), func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.Spec.ScaleTargetRef.APIVersion, hpa.Spec.ScaleTargetRef.Kind = kind.ToAPIVersionAndKind()
		})
	}
	scaleReads := func() (series []string) {
		for line := range strings.Lines(string(must(shared.APIServer.Get(t.Context(), "/metrics"))(t))) {
			if matches(line, "apiserver_request_total{", kind.Group, `subresource="scale"`, `code="200"`) == nil {
				series = append(series, line)
			}
		}
		return series
	}

	listed := findings(t, "-n", s.name)
	want := map[string]assess.Code{"full": assess.AtMaxReplicas, "countless": assess.TargetUnavailable, "absent": assess.TargetUnavailable}
	if diff := cmp.Diff(want, codesByName(listed)); diff != "" || len(scaleReads()) > 0 {
		t.Errorf("scales read: %q; findings (-want +got):\n%s", scaleReads(), diff)
	}
	read := findings(t, s.tenant("tenant", "", "apps", kind.Group, "external.metrics.k8s.io")...)
	if diff := cmp.Diff(read, listed, cmp.AllowUnexported(assess.Finding{})); diff != "" || len(scaleReads()) == 0 {
		t.Errorf("scales read: %q; findings (-read +listed):\n%s", scaleReads(), diff)
	}
}
