package incluster

import (
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

const monitoringDir = "../../../examples/monitoring/"

// rendered returns the object of one template of the chart, with one option of monitoring on.
func rendered(t *testing.T, option, template string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), must(localcluster.Tool("helm"))(t), "template", "kube-hpa", deployDir+"/chart", "--namespace=kube-hpa",
		"--set=monitoring.labels.release=mine,monitoring."+option+"=true", "--show-only=templates/"+template)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	object := must(cmd.Output())(t)
	var meta metav1.PartialObjectMetadata
	clustertest.Must(t, yaml.Unmarshal(object, &meta))
	if meta.Labels["release"] != "mine" {
		t.Errorf("the %s has the labels %v, want the one that was set among them", meta.Kind, meta.Labels)
	}
	return string(object)
}

func TestChartHasTheRulesAndTheDashboardAsTheyAreTested(t *testing.T) {
	t.Parallel()
	type rules struct{ Groups []json.RawMessage }
	var want rules
	var got struct{ Spec rules }
	clustertest.Must(t, yaml.UnmarshalStrict(must(os.ReadFile(monitoringDir+"alerts.yaml"))(t), &want))
	rule := rendered(t, "prometheusRule", "prometheus-rule.yaml")
	clustertest.Must(t, yaml.Unmarshal([]byte(rule), &got))
	if diff := cmp.Diff(want, got.Spec); diff != "" {
		t.Errorf("the PrometheusRule (-want +got):\n%s", diff)
	}

	own := space{t, shared, "kube-hpa"}
	configMap := rendered(t, "dashboard", "dashboard.yaml")
	own.apply(configMap)
	stored := own.kubectl("get", "configmap", "--selector=grafana_dashboard=1", `--output=jsonpath={.items[0].data.kube-hpa\.json}`)
	if diff := cmp.Diff(string(must(os.ReadFile(monitoringDir+"dashboard.json"))(t)), stored); diff != "" {
		t.Errorf("the dashboard (-want +got):\n%s", diff)
	}
}
