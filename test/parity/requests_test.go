package parity_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

type request struct {
	method, path string
	// header is the Accept of a GET, and otherwise the Content-Type.
	header, body string
}

const (
	asJSON    = "application/json"
	asYAML    = "application/yaml"
	asTable   = "application/json;as=Table;v=v1;g=meta.k8s.io"
	asMeta    = "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io"
	merge     = string(types.MergePatchType)
	strategic = string(types.StrategicMergePatchType)
	apply     = string(types.ApplyYAMLPatchType)
)

// script uses no added field. Fields that a version lacks are sent to it too, for the warnings.
func script(version string) []request {
	hpa := func(name, spec string) string {
		return fmt.Sprintf("{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: %s}, spec: {%s}}", version, name, spec)
	}
	const (
		ref      = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, "
		external = "metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: 5}}}]"
	)
	return []request{
		{http.MethodPost, "", asYAML, hpa("web", ref+"maxReplicas: 3")},
		{http.MethodPost, "", asYAML, hpa("web", ref+"maxReplicas: 3")},
		{http.MethodPost, "", asYAML, hpa("empty", "")},
		{http.MethodPost, "", asYAML, hpa("Bad_Name", ref+"minReplicas: -1, maxReplicas: -2")},
		{http.MethodPost, "", asYAML, hpa("mistyped", ref+"maxReplicas: many")},
		{http.MethodPost, "", asYAML, hpa("zero", ref+"minReplicas: 0, maxReplicas: 3, "+external)},
		{http.MethodPost, "", asYAML, hpa("tolerant", ref+"maxReplicas: 3, behavior: {scaleUp: {tolerance: 50m}}")},
		{http.MethodPost, "?fieldValidation=Strict", asYAML, hpa("typo", ref+"maxReplicas: 3, maxReplica: 3")},
		{http.MethodPut, "/web", asYAML, hpa("web", ref+"maxReplicas: 4, "+external)},
		{http.MethodPut, "/web", asYAML, hpa("web", ref+"maxReplicas: 0")},
		{http.MethodPut, "/absent", asYAML, hpa("absent", ref+"maxReplicas: 4")},
		{http.MethodPatch, "/web", strategic, `{"spec":{"behavior":{}},"status":{"desiredReplicas":9}}`},
		{http.MethodPatch, "/web/status", strategic, `{"spec":{"maxReplicas":9},"status":{"desiredReplicas":2,"conditions":[{"type":"A","status":"True"}]}}`},
		{http.MethodPatch, "/web/status", merge, `{"status":{"desiredReplicas":-1}}`},
		{http.MethodPatch, "/applied?fieldManager=a", apply, hpa("applied", ref+"maxReplicas: 5")},
		{http.MethodPatch, "/applied?fieldManager=b", apply, hpa("applied", ref+"maxReplicas: 6")},
		{http.MethodPatch, "/absent/status?fieldManager=a", apply, hpa("absent", ref+"maxReplicas: 5")},
		{http.MethodGet, "/web/status", asJSON, ""},
		{http.MethodGet, "/web/status", asTable, ""},
		{http.MethodGet, "?fieldSelector=metadata.name=web", asJSON, ""},
		{http.MethodGet, "?fieldSelector=spec.maxReplicas=4", asJSON, ""},
		{http.MethodGet, "?includeObject=Object", asTable, ""},
		{http.MethodGet, "", asMeta, ""},
		{http.MethodDelete, "/web/status", asJSON, ""},
		{http.MethodDelete, "/web", asJSON, `{"propagationPolicy":"Foreground"}`},
		{http.MethodDelete, "/applied", asJSON, `{"apiVersion":"autoscaling/` + version + `","kind":"DeleteOptions"}`},
		{http.MethodDelete, "", asJSON, ""},
	}
}

var (
	// volatile matches what differs between two runs of one server: IDs, versions, times and ages.
	volatile = regexp.MustCompile(`"(uid|resourceVersion|time|creationTimestamp|deletionTimestamp)":"[^"]*"|"\d+s"`)
	// wideColumns matches the definitions and cells of our columns.
	wideColumns = regexp.MustCompile(`,\{"name":"(Selection|Period|Decision|Paused|Fallback)"[^}]*\}|,"LabelSelector","\\u003cdefault\\u003e","\\u003cnone\\u003e","false","\\u003cnone\\u003e"`)
)

// compareRequests checks that an HPA without the added fields gets stock's answers, byte for byte.
func compareRequests(t *testing.T, p pair) {
	for _, version := range []string{"v1", "v2"} {
		for _, r := range script(version) {
			want, got := send(t, p.stock, version, r), wideColumns.ReplaceAllString(send(t, p.ours, version, r), "")
			apitest.Equal(t, fmt.Sprintf("the answer in %s to %v", version, r), want, got)
		}
	}
}

func send(t *testing.T, server *localcluster.APIServer, version string, r request) string {
	namespace := map[string]string{"v1": "default", "v2": "kube-public"}[version]
	header := "Content-Type"
	if r.method == http.MethodGet {
		header = "Accept"
	}
	var code int
	result := server.Client.Discovery().RESTClient().Verb(r.method).
		RequestURI(fmt.Sprintf("/apis/autoscaling/%s/namespaces/%s/horizontalpodautoscalers%s", version, namespace, r.path)).
		SetHeader(header, r.header).Body(strings.NewReader(r.body)).Do(t.Context()).StatusCode(&code)
	body, err := result.Raw()
	if code == 0 {
		t.Fatal(err)
	}
	return fmt.Sprintln(code, result.Warnings(), volatile.ReplaceAllString(string(body), "*"))
}
