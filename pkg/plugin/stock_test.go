package plugin_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/check"
)

func TestCheckOfManifestsForStock(t *testing.T) {
	annotated := func(hpa, annotation string) string {
		return strings.Replace(hpa, "metadata: {", "metadata: {annotations: {"+annotation+"}, ", 1)
	}
	const (
		queue     = "  metrics: [{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 5}}}]\n"
		container = "  metrics: [{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 50}}}]\n"
		tolerance = "  behavior: {scaleUp: {tolerance: 0.05}}\n"
		pause     = `kube-hpa.io/paused: "true"`
	)
	trial := joined(webHPA, annotated(edited(webHPA, "{name: web}", "{name: trial}"), pause))
	sharedPods := joined(webHPA+queue, edited(webHPA, "web", "batch")+queue, webDeployment, edited(webDeployment, "name: web", "name: batch"))
	podLevel := joined(webHPA, edited(webDeployment, ", resources: {requests: {cpu: 100m}}", "")+"      resources: {requests: {cpu: 100m}}\n")
	for name, c := range map[string]struct{ input, flags, codes, text string }{
		"healthy":                   {joined(webHPA, webDeployment), "--kube-version=1.26", "", ""},
		"a strategy":                {webHPA + "  selectionStrategy: OwnerReferences", "--stock", "InvalidManifest", "no field spec.selectionStrategy"},
		"a period":                  {webHPA + "  behavior: {syncPeriodSeconds: 30}", "--kube-version=1.37", "InvalidManifest", "no field spec.behavior.syncPeriodSeconds"},
		"a pause":                   {annotated(webHPA, pause), "--stock", "NotInForce", "ignores the annotation kube-hpa.io/paused"},
		"no pause":                  {annotated(webHPA, `kube-hpa.io/paused: "false"`), "--stock", "", ""},
		"a bad value":               {annotated(webHPA, "kube-hpa.io/fallback-replicas: many"), "--stock", "NotInForce", "fallback-replicas"},
		"the custom kind":           {annotated(edited(webHPA, "autoscaling/", "autoscaling.kube-hpa.io/"), pause) + tolerance, "--kube-version=1.30", "", ""},
		"a paused trial":            {trial, "--stock", "AmbiguousSelector AmbiguousSelector NotInForce", "has it too"},
		"a paused trial on ours":    {trial, "", "", ""},
		"shared pods":               {sharedPods, "--stock", "AmbiguousSelector AmbiguousSelector UnownedPods UnownedPods", "counts some of them too"},
		"shared pods on ours":       {sharedPods, "", "", ""},
		"an unknown tolerance":      {webHPA + tolerance, "--kube-version=v1.32.9-eks-1", "InvalidManifest", "1.32 has no field spec.behavior.scaleUp.tolerance"},
		"a dropped tolerance":       {webHPA + tolerance, "--kube-version=1.34", "NotInForce", "drops spec.behavior.scaleUp.tolerance"},
		"a tolerance with its gate": {webHPA + tolerance, "--kube-version=1.34 --feature-gates=HPAConfigurableTolerance=true", "", ""},
		"a tolerance":               {webHPA + tolerance, "--kube-version=1.35", "", ""},
		"zero too early":            {webHPA + queue + "  minReplicas: 0", "--kube-version=1.36", "InvalidManifest", "refuses spec.minReplicas: 0"},
		"zero":                      {webHPA + queue + "  minReplicas: 0", "--stock", "", ""},
		"a container too early":     {webHPA + container, "--kube-version=1.26", "InvalidManifest", "containerResource"},
		"a container":               {webHPA + container, "--kube-version=1.27", "", ""},
		"a pod's request too early": {podLevel, "--kube-version=1.33", "MissingRequest", "container app"},
		"a pod's request":           {podLevel, "--kube-version=1.34", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			exit, stdout, stderr := checkInput(t, c.input, append(strings.Fields(c.flags), "-f", "-", "-o", "json")...)
			wantFindings(t, exit, stdout, stderr, c.codes, c.text)
		})
	}
}

func wantFindings(t *testing.T, exit int, stdout, stderr, codes, text string) {
	var report check.Report
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	var got []string
	for _, f := range report.Findings {
		got = append(got, string(f.Code))
	}
	if strings.Join(got, " ") != codes || exit != min(len(got), 1) || exit == 1 && !strings.Contains(report.Findings[0].Message, text) {
		t.Errorf("want %s with %q, got exit code %d and %s", codes, text, exit, stdout)
	}
}

func TestFlagsForStockThatCannotApply(t *testing.T) {
	for args, want := range map[string]string{
		"-f - --kube-version=latest": "such as 1.33",
		"-f - --kube-version=1.25":   "from 1.26 on",
		"-f - --kube-version=2.30":   "from 1.26 on",
		"--stock":                    "are for -f",
	} {
		if exit, _, stderr := checkInput(t, webHPA, strings.Fields(args)...); exit != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%s: want %q, got exit code %d and %q", args, want, exit, stderr)
		}
	}
}
