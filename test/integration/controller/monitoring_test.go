package controller

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const monitoringDir = "../../../examples/monitoring/"

// dashboard has the parts of Grafana's format that hold queries.
type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []struct {
		Title   string
		Targets []struct{ Expr string }
	}
}

// frozen refuses every count for the Deployments of one namespace.
const frozen = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments/scale]}]
  validations: [{expression: "false", message: frozen for the sale}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Deny]}
`

// troubles each make an HPA "web", in a namespace of its own.
var troubles = map[string]func(space){
	"healthy": func(s space) { s.onQueue(2, "3") },
	"refused": func(s space) {
		must(s.APIServer.Kubectl(s.Context(), localcluster.Ours, strings.ReplaceAll(frozen, "NAME", s.name), "apply", "--filename=-"))(s)
		target := s.deployment("web", 2, nil)
		clustertest.Eventually(s.T, func() error {
			if _, err := s.APIServer.Kubectl(s.Context(), localcluster.Ours, "", "scale", "deployment/web", "--replicas=2", "--namespace="+s.name); err == nil {
				return fmt.Errorf("the policy %s is not in force", s.name)
			}
			return nil
		})
		s.autoscaleOnQueue(target, "5")
	},
	"missing": func(s space) { s.pods("web", 2, "", s.replicaSet("web", s.onQueue(2, "2")), unschedulable) },
	"invalid": func(s space) {
		s.autoscale(s.deployment("web", 2, nil), fixture.External("absent", fixture.Average("1")))
	},
	"maximum": func(s space) { s.onQueue(50, "90") },
	"paused": func(s space) {
		s.onQueue(2, "2")
		s.kubectl("annotate", kind.shortName, "web", "kube-hpa.io/paused=true")
	},
}

// scrape starts a Prometheus that has the alerts, and scrapes the controller.
func (s space) scrape() promv1.API {
	s.Helper()
	prometheus := clustertest.StartPrometheus(s.T, localcluster.PrometheusOptions{Config: fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
- job_name: kube-hpa
  scheme: https
  tls_config: {ca_file: %q, cert_file: %q, key_file: %q}
  static_configs: [{targets: [%q]}]
`, must(filepath.Abs(monitoringDir+"alerts.yaml"))(s), s.file(s.Config.CAData), s.file(s.Config.CertData), s.file(s.Config.KeyData),
		strings.TrimPrefix(s.controller().URL(), "https://"))})
	return promv1.NewAPI(must(api.NewClient(api.Config{Address: prometheus.URL()}))(s))
}

func (s space) file(content []byte) string {
	path := filepath.Join(s.TempDir(), "file")
	clustertest.Must(s.T, os.WriteFile(path, content, 0o600))
	return path
}

func TestDashboardAndAlertsOnARealPrometheus(t *testing.T) {
	t.Parallel()
	s := space{T: t, Cluster: shared}
	prometheus := s.scrape()
	var namespaces, renames []string
	for name, arrange := range troubles {
		own := newSpace(t, shared)
		arrange(own)
		namespaces, renames = append(namespaces, own.name), append(renames, own.name, name)
	}
	variables := strings.NewReplacer("$namespace", "("+strings.Join(namespaces, "|")+")", "$hpa", ".*", "$__rate_interval", "1m")

	// expectAnswer waits for these series, each as the values of its labels and then its own. With none, any will do.
	expectAnswer := func(what, query string, want ...string) {
		t.Helper()
		clustertest.Eventually(t, func() error {
			answer, _, err := prometheus.Query(t.Context(), variables.Replace(query), time.Time{})
			clustertest.Must(t, err)
			var got []string
			for _, sample := range answer.(model.Vector) {
				var words []string
				for _, label := range []model.LabelName{"namespace", "alertname", "reason", "cause"} {
					words = append(words, string(sample.Metric[label]))
				}
				line := strings.Join(strings.Fields(strings.Join(words, " ")+" "+sample.Value.String()), " ")
				got = append(got, strings.NewReplacer(renames...).Replace(line))
			}
			slices.Sort(got)
			if len(got) == 0 || slices.Contains(got, "NaN") || want != nil && !slices.Equal(got, want) {
				return fmt.Errorf("%s: %s gives %q, want %q", what, query, got, want)
			}
			return nil
		})
	}

	var board dashboard
	clustertest.Must(t, json.Unmarshal(must(os.ReadFile(monitoringDir+"dashboard.json"))(s), &board))
	answers := map[string][]string{
		"HPAs": {"6"}, "Cannot scale": {"1"}, "Pods missing": {"1"}, "Invalid metric": {"1"}, "At the maximum": {"1"}, "Paused": {"1"},
		"HPAs that cannot follow their metrics": {"invalid InvalidMetrics 1", "maximum MaxReplicas 1", "paused Paused 1", "refused UpdateFailed 1"},
		"Missing pods":                          {"missing Unschedulable 2"},
		"Missing pods over time":                {"missing Unschedulable 2"},
		"Invalid metrics":                       {"invalid 1"},
		"Desired replicas":                      {"healthy 3", "invalid 2", "maximum 50", "missing 2", "paused 2", "refused 5"},
		"Panics":                                {"0"},
	}
	for _, panel := range board.Panels {
		for _, target := range panel.Targets {
			expectAnswer(panel.Title, target.Expr, answers[panel.Title]...)
		}
		delete(answers, panel.Title)
	}
	if len(answers) > 0 {
		t.Errorf("the dashboard lacks the panels of %v", answers)
	}

	offered := map[string]bool{}
	for _, variable := range board.Templating.List {
		if call := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(variable.Query); call != nil {
			values, _, err := prometheus.LabelValues(t.Context(), call[2], []string{variables.Replace(call[1])}, time.Time{}, time.Time{})
			clustertest.Must(t, err)
			offered[variable.Name] = slices.Contains(values, "web") || slices.Contains(values, model.LabelValue(namespaces[0]))
		}
	}
	if diff := cmp.Diff(map[string]bool{"namespace": true, "hpa": true}, offered); diff != "" {
		t.Errorf("the variables that offer our HPAs (-want +got):\n%s", diff)
	}

	// These are pending. That they fire in time is for promtool to show.
	expectAnswer("alerts", `ALERTS{namespace=~"$namespace"}`, "invalid HPAMetricInvalid 1", "maximum HPAAtMaxReplicas 1",
		"missing HPAPodsMissing 1", "paused HPAPausedForLong 1", "refused HPACannotScale UpdateFailed 1")
}
