package plugin_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kube-hpa/kube-hpa/pkg/plugin"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/check"
)

const (
	webHPA = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
`
	webDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      containers:
      - {name: app, resources: {requests: {cpu: 100m}}}
`
	limitRange = `{apiVersion: v1, kind: LimitRange, metadata: {name: defaults}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}`
)

func edited(text string, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(text)
}
func joined(documents ...string) string { return strings.Join(documents, "\n---\n") }

func checkInput(t *testing.T, input string, args ...string) (exit int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	exit = plugin.Run(t.Context(), append([]string{"check"}, args...), genericiooptions.IOStreams{In: strings.NewReader(input), Out: &out, ErrOut: &errOut})
	return exit, out.String(), errOut.String()
}

func TestCheckOfManifests(t *testing.T) {
	noRequest, batch := edited(webDeployment, "cpu: 100m", ""), edited(webDeployment, "name: web", "name: batch")
	ownedOnly := edited(webHPA, "{name: web}", "{name: web, annotations: {kube-hpa.io/selection-strategy: OwnerReferences}}")
	faulty := joined(webHPA, noRequest)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(faulty)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct{ input, codes, text string }{
		"healthy":            {joined(webHPA, webDeployment), "", ""},
		"no workload":        {webHPA, "", ""},
		"no HPA":             {webDeployment, "", ""},
		"a hash in a label":  {edited(faulty, "app: shop", "app: e12345678901", "{name: web}", "{name: web, labels: {e-1234: a}}"), "MissingRequest", ""},
		"a long exponent":    {webHPA + `  behavior: {scaleUp: {tolerance: "1e-999999999"}}`, "InvalidManifest", "too many digits"},
		"v1":                 {edited(faulty, "autoscaling/v2", "autoscaling/v1"), "MissingRequest", ""},
		"no request":         {faulty, "MissingRequest", "standard input: cpu: missing request for cpu in container app of Pod template of Deployment/web"},
		"a limit":            {joined(webHPA, edited(webDeployment, "requests", "limits")), "", ""},
		"a LimitRange":       {joined(faulty, limitRange), "", ""},
		"another LimitRange": {joined(faulty, edited(limitRange, "name:", "namespace: other, name:")), "MissingRequest", ""},
		"another namespace":  {joined(webHPA, edited(noRequest, "{name: web}", "{name: web, namespace: other}")), "", ""},
		"replicas":           {joined(webHPA, webDeployment+"  replicas: 3"), "ReplicasSet", "back to 3 replicas"},
		"a shared selector":  {joined(webHPA, webDeployment, batch), "UnownedPods", "also matches the pods of Deployment/batch,"},
		"only owned pods":    {joined(ownedOnly, webDeployment, edited(batch, "cpu: 100m", "")), "", ""},
		"its own ReplicaSet": {joined(webHPA, webDeployment, edited(webDeployment, "Deployment", "ReplicaSet", "{name: web}", "{name: web-1, ownerReferences: [{name: web}]}")), "", ""},
		"a neighbor without a request": {
			joined(webHPA, webDeployment, edited(batch, "cpu: 100m", "")), "MissingRequest UnownedPods", "Deployment/batch, which the target does not own"},
		"a shared selector with two HPAs": {
			joined(ownedOnly, webDeployment, batch, edited(webHPA, "web", "batch")), "AmbiguousSelector AmbiguousSelector UnownedPods", "web counts some of them too"},
		"two HPAs on one target": {joined(webHPA, edited(webHPA, "{name: web}", "{name: old}")), "AmbiguousSelector AmbiguousSelector", "web has it too"},
		"invalid":                {webHPA + "  minReplicas: 9", "InvalidManifest", "spec.maxReplicas"},
		"an unknown field":       {webHPA + "  minreplicas: 2", "InvalidManifest", `unknown field "spec.minreplicas"`},
		"a bad annotation":       {edited(ownedOnly, "OwnerReferences", "Mine"), "InvalidManifest", "selection-strategy"},
		"an unknown annotation":  {edited(ownedOnly, "selection-", ""), "APIWarning", "unknown, so it is ignored"},
		"a misspelt kind":        {edited(faulty, "kind: Deployment,", "kind: DeployMent,"), "APIWarning", "scaleTargetRef.kind"},
		"a removed version":      {edited(webHPA, "/v2", "/v2beta2"), "InvalidManifest", "removed in Kubernetes 1.26"},
		"a List":                 {"kind: List\nitems:\n- " + edited(webHPA, "\n", "\n  ") + "\n- " + edited(noRequest, "\n", "\n  "), "MissingRequest", ""},
		"Helm's dry run":         {"NAME: web\nHOOKS:\nMANIFEST:\n---\n# Source: a.yaml\n" + faulty + "\nNOTES:\n1. Run: this: now\n", "MissingRequest", ""},
		"a BOM and CRLF":         {"\ufeff" + edited(faulty, "\n", "\r\n"), "MissingRequest", ""},
		"CR":                     {edited(faulty, "\n", "\r"), "MissingRequest", ""},
		"UTF-16":                 {utf16, "MissingRequest", ""},
	} {
		t.Run(name, func(t *testing.T) {
			exit, stdout, stderr := checkInput(t, c.input, "-f", "-", "-o", "json")
			var report check.Report
			if err := json.Unmarshal([]byte(stdout), &report); err != nil {
				t.Fatalf("%v: %s", err, stderr)
			}
			var codes []string
			for _, f := range report.Findings {
				codes = append(codes, string(f.Code))
			}
			if strings.Join(codes, " ") != c.codes || exit != min(len(codes), 1) || exit == 1 && !strings.Contains(report.Findings[0].Message, c.text) {
				t.Errorf("want %s with %q, got exit code %d and %s", c.codes, c.text, exit, stdout)
			}
		})
	}
}

func TestInputThatCannotBeChecked(t *testing.T) {
	for want, input := range map[string]string{
		"no Kubernetes object":             "# nothing\n",
		"standard input, document 2: yaml": joined(webHPA, "a: [b"),
		"render it first":                  edited(webHPA, "  maxReplicas: 5", "  {{- if .Values.max }}\n  maxReplicas: 5"),
		"not tabs":                         edited(webHPA, "  ", "\t"),
		"put a line with ---":              webHPA + webDeployment,
		`Deployment "web": the exponent`:   edited(webDeployment, "100m", `"1e-999999999"`),
		`LimitRange "a": the exponent`:     `{"kind": "LimitRange", "metadata": {"name": "a"}, "spec": {"limits": [{"default": {"cpu": 1e3294967297}}]}}`,
	} {
		if exit, _, stderr := checkInput(t, input, "-f", "-"); exit != 2 || !strings.Contains(stderr, want) {
			t.Errorf("want %q, got exit code %d and %q", want, exit, stderr)
		}
	}
}

func TestAnAbsentTargetIsNoted(t *testing.T) {
	exit, _, stderr := checkInput(t, joined(webHPA, edited(webDeployment, "name: web", "name: wbe")), "-f", "-")
	if exit != 0 || !strings.Contains(stderr, `no pod template for Deployment "web"`) {
		t.Errorf("got exit code %d and %q", exit, stderr)
	}
}

func TestFilesAreCheckedTogether(t *testing.T) {
	dir := t.TempDir()
	hpa, deployment := filepath.Join(dir, "hpa.yaml"), filepath.Join(dir, "web.yml")
	for path, text := range map[string]string{hpa: webHPA, deployment: edited(webDeployment, "{name: web}", "{name: web, namespace: shop}") + "  replicas: 3"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{{"-f", dir}, {"-f", hpa, "-f", deployment}, {"-f", hpa, deployment}} {
		if _, stdout, _ := checkInput(t, "", append(args, "-n", "shop")...); !strings.Contains(stdout, "shop/web: ReplicasSet\n  "+deployment+": ") {
			t.Errorf("%v: %s", args, stdout)
		}
	}
}

func TestTextFromAManifestStaysText(t *testing.T) {
	_, stdout, _ := checkInput(t, edited(webHPA, "{name: web}", `{name: "a\e[2J\nerror: forged/\u202e"}`), "-f", "-")
	if !strings.Contains(stdout, "InvalidManifest") || strings.ContainsAny(stdout, "\x1b\u202e") || strings.Contains(stdout, "\nerror: forged") {
		t.Errorf("got %q", stdout)
	}
}
