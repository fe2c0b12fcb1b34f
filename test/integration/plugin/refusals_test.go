package plugin

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

var scaleUpdates = registrationv1.RuleWithOperations{
	Operations: []registrationv1.OperationType{registrationv1.Update},
	Rule:       registrationv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments/scale"}},
}

// refuseScale returns once no Deployment of the namespace can be scaled.
func (s *space) refuseScale(refuse func(*space, *metav1.LabelSelector)) {
	refuse(s, &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.name}})
	s.app = "probe"
	s.deployment("probe", 0, 0)
	s.app = "web"
	scale := &autoscalingv1.Scale{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: autoscalingv1.ScaleSpec{Replicas: 1}}
	clustertest.Eventually(s.t, func() error {
		_, err := shared.Client.AppsV1().Deployments(s.name).UpdateScale(s.t.Context(), "probe", scale, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil {
			return errors.New("a scale is still accepted")
		}
		return nil
	})
}

func byPolicy(s *space, namespace *metav1.LabelSelector) {
	client, meta := shared.Client.AdmissionregistrationV1(), metav1.ObjectMeta{Name: s.name}
	must(client.ValidatingAdmissionPolicies().Create(s.t.Context(), &registrationv1.ValidatingAdmissionPolicy{
		ObjectMeta: meta,
		Spec: registrationv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &registrationv1.MatchResources{
				NamespaceSelector: namespace, ResourceRules: []registrationv1.NamedRuleWithOperations{{RuleWithOperations: scaleUpdates}},
			},
			Validations: []registrationv1.Validation{{Expression: "false", Message: "counts are frozen"}},
		},
	}, metav1.CreateOptions{}))(s.t)
	must(client.ValidatingAdmissionPolicyBindings().Create(s.t.Context(), &registrationv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: meta,
		Spec:       registrationv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: s.name, ValidationActions: []registrationv1.ValidationAction{registrationv1.Deny}},
	}, metav1.CreateOptions{}))(s.t)
}

func byWebhook(s *space, namespace *metav1.LabelSelector) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "over budget"}}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(review)
		}
	}))
	s.t.Cleanup(server.Close)
	configurations := shared.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	must(configurations.Create(s.t.Context(), &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.name},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "budget.example.com", ClientConfig: registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: certificate},
			Rules: []registrationv1.RuleWithOperations{scaleUpdates}, NamespaceSelector: namespace,
			SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{}))(s.t)
	s.t.Cleanup(func() {
		clustertest.Must(s.t, configurations.Delete(context.Background(), s.name, metav1.DeleteOptions{}))
	})
}
