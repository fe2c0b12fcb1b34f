package incluster

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

const monitoringDir = "../../../examples/monitoring/"

// rendered returns the objects of one template of the chart, with one option of monitoring on.
// Helm puts the object that the option is named for last, after those that it needs.
func rendered(t *testing.T, option, template string) (object string, needed []string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), must(localcluster.Tool("helm"))(t), "template", "kube-hpa", deployDir+"/chart", "--namespace=kube-hpa",
		"--set=monitoring.labels.release=mine,monitoring."+option+"=true", "--show-only=templates/"+template)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	objects := strings.Split(string(must(cmd.Output())(t)), "---\n")[1:]
	last := len(objects) - 1
	var meta metav1.PartialObjectMetadata
	clustertest.Must(t, yaml.Unmarshal([]byte(objects[last]), &meta))
	if meta.Labels["release"] != "mine" {
		t.Errorf("the %s has the labels %v, want the one that was set among them", meta.Kind, meta.Labels)
	}
	return objects[last], objects[:last]
}

func TestChartHasTheRulesAndTheDashboardAsTheyAreTested(t *testing.T) {
	t.Parallel()
	type rules struct{ Groups []json.RawMessage }
	var want rules
	var got struct{ Spec rules }
	clustertest.Must(t, yaml.UnmarshalStrict(must(os.ReadFile(monitoringDir+"alerts.yaml"))(t), &want))
	rule, _ := rendered(t, "prometheusRule", "prometheus-rule.yaml")
	clustertest.Must(t, yaml.Unmarshal([]byte(rule), &got))
	if diff := cmp.Diff(want, got.Spec); diff != "" {
		t.Errorf("the PrometheusRule (-want +got):\n%s", diff)
	}

	own := space{t, shared, "kube-hpa"}
	configMap, _ := rendered(t, "dashboard", "dashboard.yaml")
	own.apply(configMap)
	stored := own.kubectl("get", "configmap", "--selector=grafana_dashboard=1", `--output=jsonpath={.items[0].data.kube-hpa\.json}`)
	if diff := cmp.Diff(string(must(os.ReadFile(monitoringDir+"dashboard.json"))(t)), stored); diff != "" {
		t.Errorf("the dashboard (-want +got):\n%s", diff)
	}
}

// serviceMonitor has the fields that the chart sets.
type serviceMonitor struct {
	Spec struct {
		Selector  metav1.LabelSelector
		Endpoints []struct {
			Port, Scheme  string
			HonorLabels   bool
			TLSConfig     struct{ InsecureSkipVerify bool }
			Authorization struct{ Credentials corev1.SecretKeySelector }
		}
	}
}

// No Prometheus Operator runs here, so the test writes the scrape that the ServiceMonitor describes.
func TestTheServiceMonitorHasWhatAScrapeNeeds(t *testing.T) {
	t.Parallel()
	s, own := newSpace(t, shared), space{t, shared, "kube-hpa"}
	object, needed := rendered(t, "serviceMonitor", "service-monitor.yaml")
	own.apply(strings.Join(needed, "---\n"))
	var monitor serviceMonitor
	clustertest.Must(t, yaml.Unmarshal([]byte(object), &monitor))
	endpoint := monitor.Spec.Endpoints[0]
	own.expect([]string{"get", "service", "--selector=" + labels.FormatLabels(monitor.Spec.Selector.MatchLabels), "--output=jsonpath=<{..ports[*].name}>"}, "<"+endpoint.Port+">")

	clustertest.StartManager(t, shared, localcluster.ManagerOptions{Build: localcluster.Stock, Flags: []string{"--controllers=serviceaccount-token"}})
	var token []byte
	clustertest.Eventually(t, func() error {
		secret := endpoint.Authorization.Credentials
		token = must(base64.StdEncoding.DecodeString(own.kubectl(get("secret/"+secret.Name, "{.data."+secret.Key+"}")...)))(t)
		if len(token) == 0 {
			return errors.New("the Secret has no token")
		}
		return nil
	})

	s.apply(onQueue(custom))
	prometheus := clustertest.StartPrometheus(t, localcluster.PrometheusOptions{Config: fmt.Sprintf(`
scrape_configs:
- job_name: kube-hpa
  scrape_interval: 1s
  scheme: %s
  honor_labels: %t
  tls_config: {insecure_skip_verify: %t}
  authorization: {credentials: %q}
  static_configs: [{targets: [%q], labels: {namespace: kube-hpa}}]
`, endpoint.Scheme, endpoint.HonorLabels, endpoint.TLSConfig.InsecureSkipVerify, token, strings.TrimPrefix(shared.Controller.URL(), "https://"))})
	query := url.QueryEscape(fmt.Sprintf("horizontal_pod_autoscaler_controller_decision_reason{namespace=%q}", s.name))
	clustertest.Eventually(t, func() error {
		if answer := must(prometheus.Get(t.Context(), "/api/v1/query?query="+query))(t); !strings.Contains(string(answer), `"hpa_name":"web"`) {
			return fmt.Errorf("no series has the HPA's namespace: %s", answer)
		}
		return nil
	})
}
