package apiserver_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// matchNamespace selects writes of the HPAs in a namespace, converted to one version.
func matchNamespace(c apitest.Client, version, rulesKey string) string {
	return fmt.Sprintf(`matchPolicy: Equivalent, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}},
  %s: [{apiGroups: [autoscaling], apiVersions: [%s], operations: [CREATE, UPDATE], resources: [horizontalpodautoscalers, horizontalpodautoscalers/status]}]`,
		c.Namespace, rulesKey, version)
}

// fieldsSeen reads the added fields from an object in either version.
func fieldsSeen(request *admissionv1.AdmissionRequest) (string, error) {
	if request.Kind.Version == "v1" {
		var hpa autoscalingv1.HorizontalPodAutoscaler
		err := json.Unmarshal(request.Object.Raw, &hpa)
		a := hpa.Annotations
		return fmt.Sprintf("%s %s %t", a[apitest.StrategyAnnotation], a[apitest.PeriodAnnotation], a[apitest.DecisionAnnotation] != ""), err
	}
	var hpa hpav2.HorizontalPodAutoscaler
	err := json.Unmarshal(request.Object.Raw, &hpa)
	fields := apitest.FieldsOf(&hpa)
	return fmt.Sprintf("%s %d %t", fields.Strategy, fields.Period, fields.Decision != nil), err
}

// webhook reports what it saw in a warning. As a mutating one it also adds a label, which makes
// the server convert the object back.
func webhook(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	seen, err := fieldsSeen(review.Request)
	kind := strings.TrimPrefix(r.URL.Path, "/")
	review.Response = &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: err == nil, Warnings: []string{fmt.Sprintf("%s %s saw %s", kind, review.Request.Kind.Version, seen)},
	}
	if kind == "Mutating" {
		review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		review.Response.Patch = []byte(`[{"op":"add","path":"/metadata/labels","value":{"mutated":"yes"}}]`)
	}
	_ = json.NewEncoder(w).Encode(review)
}

func registerWebhooks(t *testing.T, c apitest.Client, version string) {
	url, err := shared.Serve(http.HandlerFunc(webhook))
	clustertest.Must(t, err)
	caBundle, err := json.Marshal(shared.Config.CAData)
	clustertest.Must(t, err)
	for _, kind := range []string{"Mutating", "Validating"} {
		c.Kubectl(fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: %[1]sWebhookConfiguration
metadata: {name: %[2]s}
webhooks: [{name: hpa.kube-hpa.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "%[3]s/%[1]s", caBundle: %[4]s}, %[5]s}]`,
			kind, c.Namespace, url, caBundle, matchNamespace(c, version, "rules")), "create", "-f", "-")
	}
	clustertest.Eventually(t, func() error {
		if r := c.DryRunCreate(apitest.HPA()); len(r.Warnings) < 2 {
			return errors.Join(fmt.Errorf("the webhooks are not both called: %q", r.Warnings), r.Err)
		}
		return nil
	})
}

// An update is first tried on the cached object, so a webhook could otherwise see an older state as well.
func awaitWatchCache(t *testing.T, c apitest.Client) {
	_, err := shared.Client.AutoscalingV2().HorizontalPodAutoscalers(c.Namespace).
		Get(t.Context(), apitest.Name, metav1.GetOptions{ResourceVersion: c.Get().ResourceVersion})
	clustertest.Must(t, err)
}

func TestWebhooksSeeAndKeepFields(t *testing.T) {
	for _, version := range []string{"v1", "v2"} {
		t.Run(version, func(t *testing.T) {
			c := newClient(t)
			registerWebhooks(t, c, version)
			saw := func(kind string, decision bool) string {
				return fmt.Sprintf("%s %s saw OwnerReferences 30 %t", kind, version, decision)
			}

			c.Create(apitest.HPA()).Accepted(saw("Mutating", false), saw("Validating", false))
			hpa := c.Get()
			apitest.FillStatus(&hpa.Status)
			c.Status().Put(hpa).Accepted(saw("Mutating", true), saw("Validating", true))
			awaitWatchCache(t, c)
			c.V1().Patch(types.MergePatchType, `{"metadata":{"labels":null}}`).Accepted(saw("Mutating", true), saw("Validating", true))
			c.As("keda").Put(apitest.PlainHPA()).Accepted(keptStrategy, keptPeriod, saw("Mutating", false), saw("Validating", true))

			c.Holds(apitest.AllFields())
			apitest.Equal(t, "labels", map[string]string{"mutated": "yes"}, c.Get().Labels)
			apitest.Equal(t, "annotations", nil, c.Get().Annotations)
		})
	}
}

func TestMutatingPolicyDefaultsFields(t *testing.T) {
	c := newClient(t)
	c.Kubectl(fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  reinvocationPolicy: Never
  matchConstraints: {%[2]s}
  matchConditions: [{name: unset, expression: "!has(object.spec.selectionStrategy)"}]
  mutations:
  - patchType: ApplyConfiguration
    applyConfiguration: {expression: "Object{spec: Object.spec{behavior: Object.spec.behavior{syncPeriodSeconds: 30}}}"}
  - patchType: JSONPatch
    jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/spec/selectionStrategy', value: 'OwnerReferences'}]"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s}`, c.Namespace, matchNamespace(c, "v2", "resourceRules")), "create", "-f", "-")
	clustertest.Eventually(t, func() error {
		if r := c.DryRunCreate(apitest.PlainHPA()); !strings.Contains(string(r.Body), "OwnerReferences") {
			return errors.Join(errors.New("the policy has no effect"), r.Err)
		}
		return nil
	})

	c.Create(apitest.PlainHPA()).Accepted()
	c.Holds(apitest.SpecFields())

	// The policy must not take a field for unset because a PUT omits it.
	c.Patch(types.MergePatchType, `{"spec":{"selectionStrategy":"LabelSelector","behavior":{"syncPeriodSeconds":60}}}`).Accepted()
	c.As("keda").Put(asStockSeesIt(c)).Accepted(keptStrategy, keptPeriod)
	c.Holds(apitest.Fields{Strategy: hpav2.LabelSelector, Period: 60})
}
