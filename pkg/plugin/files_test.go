package plugin_test

import (
	"bytes"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/pkg/plugin"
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
	debugPod     = `{apiVersion: v1, kind: Pod, metadata: {name: debug, labels: {app: shop}}, spec: {containers: [{name: sh}]}}`
	scaledObject = `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: jobs}, spec: {scaleTargetRef: {name: web}, triggers: [{type: kafka}]}}`
	rollout      = `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`
	limitRange   = `{apiVersion: v1, kind: LimitRange, metadata: {name: defaults}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}`
)

func edited(text string, oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(text)
}
func joined(documents ...string) string { return strings.Join(documents, "\n---\n") }

func asJSON(t *testing.T, document string) string {
	data, err := yaml.YAMLToJSON([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func helmRelease(manifests, notes string) string {
	return "NAME: web\nSTATUS: pending-install\nHOOKS:\nMANIFEST:\n---\n# Source: a.yaml\n" + manifests + "\n" + notes
}

// writeFiles returns a new directory with the files.
func writeFiles(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func checkInput(t testing.TB, input string, args ...string) (exit int, stdout, stderr string) {
	var out, errOut bytes.Buffer
	exit = plugin.Run(t.Context(), append([]string{"check"}, args...), genericiooptions.IOStreams{In: strings.NewReader(input), Out: &out, ErrOut: &errOut})
	return exit, out.String(), errOut.String()
}

func TestCheckOfManifests(t *testing.T) {
	noRequest, batch := edited(webDeployment, "cpu: 100m", ""), edited(webDeployment, "name: web", "name: batch")
	ownedOnly := edited(webHPA, "{name: web}", "{name: web, annotations: {kube-hpa.io/selection-strategy: OwnerReferences}}")
	faulty, appHPA := joined(webHPA, noRequest), edited(webHPA, "{name: web}", "{name: app}")
	const notes = "NOTES:\n1. Run: this: now\n---\nkind: {\n"
	owned := func(object, kind, name string) string {
		return strings.Replace(object, "metadata: {", "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: "+kind+", name: "+name+"}], ", 1)
	}
	rolloutHPA := edited(webHPA, "apps/v1, kind: Deployment", "argoproj.io/v1alpha1, kind: Rollout")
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
		"two HPAs on one target":             {joined(webHPA, edited(webHPA, "{name: web}", "{name: old}")), "AmbiguousSelector AmbiguousSelector", "web has it too"},
		"two HPAs with other maximums":       {joined(webHPA, edited(webHPA, "{name: web}", "{name: old}", "maxReplicas: 5", "maxReplicas: 50")), "AmbiguousSelector AmbiguousSelector", "web has it too"},
		"invalid":                            {webHPA + "  minReplicas: 9", "InvalidManifest", "spec.maxReplicas"},
		"an unknown field":                   {webHPA + "  minreplicas: 2", "InvalidManifest", `unknown field "spec.minreplicas"`},
		"a bad annotation":                   {edited(ownedOnly, "OwnerReferences", "Mine"), "InvalidManifest", "selection-strategy"},
		"an unknown annotation":              {edited(ownedOnly, "selection-", ""), "APIWarning", "unknown, so it is ignored"},
		"a misspelt kind":                    {edited(faulty, "kind: Deployment,", "kind: DeployMent,"), "APIWarning", "scaleTargetRef.kind"},
		"a removed version":                  {edited(webHPA, "/v2", "/v2beta2"), "InvalidManifest", "removed in Kubernetes 1.26"},
		"a List":                             {"kind: List\nitems:\n- " + edited(webHPA, "\n", "\n  ") + "\n- " + edited(noRequest, "\n", "\n  "), "MissingRequest", ""},
		"Helm's dry run":                     {"install.go:1: [debug] a: b\n" + helmRelease(faulty, notes), "MissingRequest", ""},
		"two dry runs":                       {helmRelease(noRequest, notes) + helmRelease(webHPA, notes), "MissingRequest", ""},
		"a dry run from a terminal":          {edited(helmRelease(faulty, notes), "\n", "  \n"), "MissingRequest", ""},
		"two without notes":                  {helmRelease(webHPA, "") + "Release \"b\" has been upgraded. Happy Helming!\n" + helmRelease(noRequest, ""), "MissingRequest", ""},
		"a manifest before a dry run":        {webHPA + helmRelease(noRequest, notes), "MissingRequest", ""},
		"JSON objects in a row":              {asJSON(t, debugPod) + "\n" + asJSON(t, webHPA) + asJSON(t, webDeployment), "MissingRequest UnownedPods", ""},
		"a whole number with a point":        {edited(asJSON(t, webHPA), ":5", ":5.0"), "", ""},
		"a fraction":                         {edited(asJSON(t, webHPA), ":5", ":5.5"), "InvalidManifest", "maxReplicas"},
		"a typed list":                       {`{"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscalerList", "items": [` + asJSON(t, edited(webHPA, "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\n", "")+"  minReplicas: 9") + "]}", "InvalidManifest", "spec.maxReplicas"},
		"an HPA without a kind":              {edited(webHPA, "kind: HorizontalPodAutoscaler\n", ""), "InvalidManifest", "kind must be"},
		"a number for an annotation":         {edited(webHPA, "{name: web}", "{name: web, annotations: {a: 5}}"), "InvalidManifest", "annotations"},
		"other documents":                    {joined(faulty, "replicas: 3", "- {op: remove, path: /a}", "words", "apiVersion: v2\nname: chart"), "MissingRequest", ""},
		"a workload that is then mended":     {joined(faulty, webDeployment), "", ""},
		"a workload that is then broken":     {joined(webHPA, webDeployment, noRequest), "MissingRequest", ""},
		"an HPA that is then moved":          {joined(edited(webHPA, "{name: web}", "{name: b}"), edited(webHPA, "{name: web}", "{name: b}", "name: web}", "name: c}"), webHPA), "", ""},
		"a ScaledObject":                     {joined(appHPA, scaledObject), "AmbiguousSelector AmbiguousSelector", "keda-hpa-jobs has it too"},
		"a ScaledObject with its own HPA":    {joined(edited(webHPA, "{name: web}", "{name: keda-hpa-jobs}"), scaledObject), "", ""},
		"a ScaledObject that adopts the HPA": {joined(webHPA, edited(scaledObject, "triggers", "advanced: {horizontalPodAutoscalerConfig: {name: web}}, triggers")), "", ""},
		"a ScaledObject for another kind":    {joined(webHPA, edited(scaledObject, "{name: web}", "{kind: StatefulSet, name: web}")), "", ""},
		"a ScaledObject on the same pods":    {joined(appHPA, webDeployment, batch, edited(scaledObject, "name: web", "name: batch", "kafka", "cpu")), "AmbiguousSelector AmbiguousSelector UnownedPods UnownedPods", "keda-hpa-jobs counts some"},
		"a Rollout with a workloadRef":       {joined(rolloutHPA, rollout, noRequest), "MissingRequest", "template of Deployment/web"},
		"a target that has an owner":         {joined(webHPA, owned(noRequest, "App", "web")), "MissingRequest", ""},
		"a neighbor that has an owner":       {joined(webHPA, webDeployment, owned(batch, "App", "web")), "UnownedPods", ""},
		"a workload that the target owns":    {joined(webHPA, webDeployment, owned(batch, "Deployment", "web")), "", ""},
		"a bare pod":                         {joined(webHPA, webDeployment, debugPod), "MissingRequest UnownedPods", "container sh of Pod debug"},
		"the target's own pod":               {joined(webHPA, webDeployment, owned(debugPod, "ReplicaSet", "web-1")), "", ""},
		"a pod that has ended":               {joined(webHPA, webDeployment, edited(debugPod, "spec:", "status: {phase: Succeeded}, spec:")), "", ""},
		"a chart's test":                     {joined(webHPA, webDeployment, edited(debugPod, "labels:", "annotations: {helm.sh/hook: test}, labels:")), "", ""},
		"a BOM and CRLF":                     {"\ufeff" + edited(faulty, "\n", "\r\n"), "MissingRequest", ""},
		"CR":                                 {edited(faulty, "\n", "\r"), "MissingRequest", ""},
		"UTF-16":                             {utf16, "MissingRequest", ""},
	} {
		t.Run(name, func(t *testing.T) {
			exit, stdout, stderr := checkInput(t, c.input, "-f", "-", "-o", "json")
			wantFindings(t, exit, stdout, stderr, c.codes, c.text)
		})
	}
}

func TestInputThatCannotBeChecked(t *testing.T) {
	for want, input := range map[string]string{
		"no Kubernetes object":                              "# nothing\n",
		"standard input, document 2: yaml":                  joined(webHPA, "a: [b"),
		"render it first":                                   edited(webHPA, "  maxReplicas: 5", "  {{- if .Values.max }}\n  maxReplicas: 5"),
		"not plain JSON":                                    "# exported\n" + asJSON(t, webDeployment) + "\n" + asJSON(t, webHPA),
		"remove the comment;":                               "// exported\n{\n\"kind\": \"List\"\n}",
		"not tabs":                                          edited(webHPA, "  ", "\t"),
		"put a line with ---":                               webHPA + webDeployment,
		`Deployment "web": the exponent`:                    edited(webDeployment, "100m", `"1e-999999999"`),
		`LimitRange "a": the exponent`:                      `{"kind": "LimitRange", "metadata": {"name": "a"}, "spec": {"limits": [{"default": {"cpu": "1e3294967297"}}]}}`,
		"1e3294967297":                                      `{"kind": "LimitRange", "metadata": {"name": "a"}, "spec": {"limits": [{"default": {"cpu": 1e3294967297}}]}}`,
		`Pod "debug": the exponent`:                         edited(debugPod, "name: sh", `name: sh, resources: {limits: {cpu: "1e-999999999"}}`),
		"document 2: the object has no kind":                joined(webHPA, edited(webDeployment, "kind: Deployment\n", "")),
		"standard input: it has an array":                   joined(webHPA, "["+asJSON(t, webDeployment)+"]"),
		"process the Template first":                        joined(webDeployment, "{apiVersion: template.openshift.io/v1, kind: Template, objects: ["+asJSON(t, webHPA)+"]}"),
		`Work "a" has an HPA inside it`:                     "{apiVersion: example.com/v1, kind: Work, metadata: {name: a}, spec: {manifest: " + asJSON(t, webHPA) + "}}",
		"without a kind has an HPA inside it":               joined(webDeployment, "items: ["+asJSON(t, webHPA)+"]"),
		"document 2: it is larger than the limit of 16 MiB": joined(webHPA, "kind: List\nitems:\n"+strings.Repeat("- "+debugPod+"\n", 17<<20/len(debugPod))),
	} {
		if exit, _, stderr := checkInput(t, input, "-f", "-"); exit != 2 || !strings.Contains(stderr, want) {
			t.Errorf("want %q, got exit code %d and %q", want, exit, stderr)
		}
	}
}

func TestAnAbsentTargetIsNoted(t *testing.T) {
	exit, _, stderr := checkInput(t, webHPA, "-f", "-")
	if exit != 0 || !strings.Contains(stderr, `no pod template for Deployment "web"`) {
		t.Errorf("got exit code %d and %q", exit, stderr)
	}
}

func TestFilesAreCheckedTogether(t *testing.T) {
	dir := writeFiles(t, map[string]string{"hpa.yaml": webHPA, "web.yml": edited(webDeployment, "{name: web}", "{name: web, namespace: shop}") + "  replicas: 3"})
	hpa, deployment := filepath.Join(dir, "hpa.yaml"), filepath.Join(dir, "web.yml")
	for _, args := range [][]string{{"-f", dir}, {"-f", hpa, "-f", deployment}, {"-f", hpa, deployment}} {
		if _, stdout, _ := checkInput(t, "", append(args, "-n", "shop")...); !strings.Contains(stdout, "shop/web: ReplicasSet\n  "+deployment+": ") {
			t.Errorf("%v: %s", args, stdout)
		}
	}
}

func TestLinksToDirectoriesAreFollowed(t *testing.T) {
	target := writeFiles(t, map[string]string{"sub/hpa.YAML": webHPA + "  minReplicas: 9", "README.md": "a: ["})
	outer := writeFiles(t, map[string]string{"web.yaml": webDeployment})
	link := filepath.Join(outer, "link")
	if err := errors.Join(os.Symlink(target, link), os.Symlink(target, filepath.Join(target, "loop")), os.Symlink("sub", filepath.Join(target, "again"))); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{link, outer} {
		if _, stdout, stderr := checkInput(t, "", "-f", path); !strings.Contains(stdout, "1 finding in 1 HPA") {
			t.Errorf("%s: got %q and %q", path, stdout, stderr)
		}
	}
}

func TestKustomizations(t *testing.T) {
	base := map[string]string{"base/all.yaml": joined(webHPA, webDeployment), "base/kustomization.yaml": "resources: [all.yaml]"}
	if exit, stdout, stderr := checkInput(t, "", "-f", writeFiles(t, base)); exit != 0 {
		t.Errorf("one that only lists files: got %q and %q", stdout, stderr)
	}
	for name, text := range map[string]string{"kustomization.yml": "patchesStrategicMerge: [a.yaml]", "Kustomization": "namespace: live"} {
		files := maps.Clone(base)
		files["live/"+name] = text
		dir := writeFiles(t, files)
		if exit, _, stderr := checkInput(t, "", "-f", dir); exit != 2 || !strings.Contains(stderr, "kubectl kustomize "+filepath.Join(dir, "live")) {
			t.Errorf("%s: got exit code %d and %q", name, exit, stderr)
		}
	}
}

func TestAURLIsNotFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the URL was fetched") }))
	defer server.Close()
	if exit, _, stderr := checkInput(t, "", "-f", server.URL+"/hpa.yaml"); exit != 2 || !strings.Contains(stderr, "is a URL") {
		t.Errorf("got exit code %d and %q", exit, stderr)
	}
}

func TestManyObjectsMayPassTheLimitOfOneDocument(t *testing.T) {
	filler := `{"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": "` + strings.Repeat("a", 1<<20) + `"}}`
	list := `{"kind": "List", "items": [` + strings.Repeat(filler+",", 17) + asJSON(t, webHPA) + "]}"
	for _, input := range []string{"# YAML\n" + strings.Repeat(filler+"\n---\n", 17) + webHPA, list} {
		if _, stdout, stderr := checkInput(t, input, "-f", "-"); stdout != "No findings in 1 HPA.\n" {
			t.Errorf("got %q and %q", stdout, stderr)
		}
	}
}

func TestTextFromAManifestStaysText(t *testing.T) {
	_, stdout, _ := checkInput(t, edited(webHPA, "{name: web}", `{name: "a\e[2J\nerror: forged/\u202e"}`), "-f", "-")
	if !strings.Contains(stdout, "InvalidManifest") || strings.ContainsAny(stdout, "\x1b\u202e") || strings.Contains(stdout, "\nerror: forged") {
		t.Errorf("got %q", stdout)
	}
}
