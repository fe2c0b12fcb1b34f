package incluster

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

// In each test, stock's controller scales the Deployment of one namespace, and ours that of another.
func besideStock(t *testing.T, serverFlags ...string) (c *localcluster.Cluster, expectBoth func(count int)) {
	options := controlPlane()
	options.APIServer.Flags = serverFlags
	options.Manager = &localcluster.ManagerOptions{Build: localcluster.Stock, Flags: []string{"--controllers=horizontalpodautoscaling", quickPeriod}}
	options.Controller = &localcluster.ControllerOptions{Flags: []string{quickPeriod}}
	c = clustertest.Start(t, options)
	spaces := map[string]space{native: newSpace(t, c), custom: newSpace(t, c)}
	for apiVersion, s := range spaces {
		s.web(1, "1")
		s.apply(onQueue(apiVersion, atOnce))
	}
	return c, func(count int) {
		t.Helper()
		for _, s := range spaces {
			s.setQueue(fmt.Sprint(count))
			s.expect(replicas, fmt.Sprintf("<%d>", count))
		}
	}
}

func TestTenantsThatFillTheirPriorityLevelStopNoScaling(t *testing.T) {
	t.Parallel()
	c, expectBoth := besideStock(t, "--max-requests-inflight=20", "--max-mutating-requests-inflight=10")
	expectBoth(2)

	webhook := must(c.Serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-r.Context().Done():
		case <-t.Context().Done():
		}
	})))(t)
	tenant := newSpace(t, c)
	tenant.kubectl("create", "rolebinding", "tenant", "--clusterrole=cluster-admin", "--group=system:serviceaccounts")
	must(c.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(t.Context(), &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "hangs"},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "hangs.example.com", ClientConfig: admissionv1.WebhookClientConfig{URL: &webhook, CABundle: c.Config.CAData},
			SideEffects: new(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"}, TimeoutSeconds: new(int32(30)),
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"podtemplates"}},
			}},
		}},
	}, metav1.CreateOptions{}))(t)

	var writers sync.WaitGroup
	t.Cleanup(writers.Wait)
	for i := range 100 {
		config := must(c.ConfigFor(c.Config.Host, fmt.Sprintf("system:serviceaccount:%s:app-%d", tenant.name, i), "system:serviceaccounts"))(t)
		templates := kubernetes.NewForConfigOrDie(config).CoreV1().PodTemplates(tenant.name)
		template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{GenerateName: "hung-"}}
		template.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "app"}}
		writers.Go(func() {
			for t.Context().Err() == nil {
				// Each one fails, after it has held a seat.
				_, _ = templates.Create(t.Context(), template, metav1.CreateOptions{})
			}
		})
	}
	clustertest.Eventually(t, func() error {
		text, err := c.APIServer.Get(t.Context(), "/debug/api_priority_and_fairness/dump_requests")
		if waiting := strings.Count(string(text), "workload-low,"); err == nil && waiting < 60 {
			return fmt.Errorf("only %d requests are in workload-low", waiting)
		}
		return err
	})

	expectBoth(5)
	expectBoth(3)
	metrics := string(must(c.APIServer.Get(t.Context(), "/metrics"))(t))
	for _, level := range []string{"leader-election", "workload-high"} {
		if series := fmt.Sprintf(`dispatched_requests_total{flow_schema="kube-hpa-%s",priority_level=%[1]q}`, level); !strings.Contains(metrics, series) {
			t.Errorf("the API server has no %s", series)
		}
	}
}

func TestHPAThatIsNestedToTheLimitStopsNoOther(t *testing.T) {
	t.Parallel()
	c, expectBoth := besideStock(t)
	tenant := newSpace(t, c)
	// Go decodes 10,000 levels. The quantity is at the 7th, and a list adds two.
	nested := strings.Repeat(`{"a":`, 10_000-7) + "{}" + strings.Repeat("}", 10_000-7)
	object := fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":"web"},"spec":{"maxReplicas":5,
		"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"web"},
		"metrics":[{"type":"External","external":{"metric":{"name":"queue"},"target":{"type":"AverageValue","averageValue":%s}}}]}}`,
		custom, customkind.Kind, nested)
	path := fmt.Sprintf("/apis/%s/namespaces/%s/%s", custom, tenant.name, customkind.Plural)
	must(c.Client.Discovery().RESTClient().Post().AbsPath(path).SetHeader("Content-Type", "application/json").Body([]byte(object)).DoRaw(t.Context()))(t)

	expectBoth(2)
	c.Controller.Kill()
	clustertest.StartController(t, c, localcluster.ControllerOptions{Flags: []string{quickPeriod, noElection}})
	expectBoth(4)
	// The plugin lists with this client too.
	if all := must(must(customkind.NewClient(c.Config))(t).HorizontalPodAutoscalers("").List(t.Context(), metav1.ListOptions{}))(t); len(all.Items) != 2 {
		t.Errorf("%d HPAs are listed, want 2", len(all.Items))
	}
}

func TestControllerWithoutAListOfHPAsIsNotReadyAndAlerts(t *testing.T) {
	t.Parallel()
	options := controlPlane()
	options.Controller = &localcluster.ControllerOptions{Flags: []string{noElection}}
	c := clustertest.Start(t, options)
	c.Controller.Kill()
	s := newSpace(t, c)
	// The first rule of the role is the one that lets it list them.
	setVerbs := func(verbs string) {
		s.kubectl("patch", "clusterrole", "kube-hpa:controller", "--type=json", `--patch=[{"op":"replace","path":"/rules/0/verbs","value":`+verbs+`}]`)
	}
	setVerbs(`["get"]`)
	var restarting sync.WaitGroup
	defer restarting.Wait()
	restarting.Go(func() {
		if err := c.Controller.Restart(t.Context()); err != nil {
			t.Error(err)
		}
	})
	expect := func(listed bool) {
		clustertest.Eventually(t, func() error {
			metrics, err := c.Controller.Get(t.Context(), "/metrics")
			_, unready := c.Controller.Get(t.Context(), "/readyz")
			if hasSeries := strings.Contains(string(metrics), "_status_backlog"); err == nil && (hasSeries != listed || (unready == nil) != listed) {
				return fmt.Errorf("ready: %t; has the series of HPAControllerAbsent: %t; want both %t", unready == nil, hasSeries, listed)
			}
			return err
		})
	}
	expect(false)
	setVerbs(`["get","list","watch"]`)
	expect(true)
}

func TestTargetOfZeroIsRefusedAsForTheNativeKind(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	for value, valid := range map[string]bool{`"0"`: false, `""`: false, `"0.0m"`: false, `"-1"`: false, `"0.5"`: true, `"10m"`: true} {
		for _, apiVersion := range []string{native, custom} {
			_, err := s.try(manifest(apiVersion, "web", webTarget, upToFifty, perReplica("queue", value)), "create", "--dry-run=server", "--filename=-")
			if (err == nil) != valid {
				t.Errorf("%s in %s gives %v", value, apiVersion, err)
			}
		}
	}
}

func TestZeroOfANativeHPAThatWasNeverSeenIsTakenOver(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(0, "0")
	s.apply(onQueue(custom, atOnce, "minReplicas: 0"))
	s.expect(active, "True ValidMetricFound")
	s.setQueue("3")
	s.expect(replicas, "<3>")
}
