// Package webhook connects a takeover.Gate to the API server: its requests, its certificate, and the lease that carries the reports.
package webhook

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/takeover"
	"github.com/kube-hpa/kube-hpa/internal/safejson"
)

// maxRequestBytes has room for two of the largest objects that an API server takes.
const maxRequestBytes = 7 << 20

type (
	request  = admissionv1.AdmissionRequest
	response = admissionv1.AdmissionResponse
)

// NewHandler answers admission requests. The chart's webhooks send only those of stock's controller, and invitations.
func NewHandler(gate *takeover.Gate) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /scale", admit(gate, scale))
	mux.Handle("POST /status", admit(gate, status))
	mux.Handle("POST /event", admit(gate, event))
	return http.MaxBytesHandler(mux, maxRequestBytes)
}

// Targets returns the resources whose scale writes a configuration sends to the handler.
func Targets(configuration *admissionregistrationv1.MutatingWebhookConfiguration) (targets []schema.GroupResource) {
	for _, hook := range configuration.Webhooks {
		for _, rule := range hook.Rules {
			// Each of the chart's rules has one group and one resource.
			resource, scales := strings.CutSuffix(rule.Resources[0], "/scale")
			if target := (schema.GroupResource{Group: rule.APIGroups[0], Resource: resource}); scales && !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

// admit gives a request that it cannot read an HTTP error, which the API server ignores.
func admit(gate *takeover.Gate, answer func(*takeover.Gate, *request) (*response, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		err := json.NewDecoder(r.Body).Decode(&review)
		if err == nil && review.Request == nil {
			err = errors.New("the review has no request")
		}
		if err == nil {
			review.Response, err = answer(gate, review.Request)
		}
		if err != nil {
			http.Error(w, "this is no admission review of what the path names", http.StatusBadRequest)
			return
		}
		review.Response.UID, review.Request = review.Request.UID, nil
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_ = json.NewEncoder(w).Encode(&review)
	}
}

func decodeBoth[T any](r *request) (stored, sent *T, err error) {
	stored, sent = new(T), new(T)
	return stored, sent, errors.Join(safejson.Unmarshal(r.OldObject.Raw, stored), safejson.Unmarshal(r.Object.Raw, sent))
}

func refuseIf(cause error) *response {
	if cause == nil {
		return &response{Allowed: true}
	}
	return &response{Result: &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: cause.Error()}}
}

// scale refuses, where a write that changed nothing would count against stock's policies.
func scale(gate *takeover.Gate, r *request) (*response, error) {
	stored, sent, err := decodeBoth[autoscalingv1.Scale](r)
	if err != nil {
		return nil, err
	}
	resource := schema.GroupResource{Group: r.Resource.Group, Resource: r.Resource.Resource}
	return refuseIf(gate.Scale(resource, r.Namespace, r.Name, stored.Spec.Replicas, sent.Spec.Replicas)), nil
}

func event(gate *takeover.Gate, r *request) (*response, error) {
	var e corev1.Event
	if err := json.Unmarshal(r.Object.Raw, &e); err != nil {
		return nil, err
	}
	return refuseIf(gate.Event(r.Namespace, e.InvolvedObject.Name)), nil
}

// status never refuses, since stock would tell of that and try again.
func status(gate *takeover.Gate, r *request) (*response, error) {
	stored, sent, err := decodeBoth[hpav2.HorizontalPodAutoscaler](r)
	var options metav1.UpdateOptions
	if err = errors.Join(err, json.Unmarshal(r.Options.Raw, &options)); err != nil {
		return nil, err
	}
	var replacement *hpav2.HorizontalPodAutoscalerStatus
	if options.FieldManager == takeover.InviteManager {
		replacement = takeover.AnswerInvitation(&stored.Status, len(options.DryRun) > 0)
	} else {
		replacement = gate.Status(stored, sent)
	}
	if replacement == nil {
		return refuseIf(nil), nil
	}
	// With its managed fields as they were, a status that is patched back is no write at all.
	patch, err := json.Marshal([]operation{
		{Op: "add", Path: "/status", Value: replacement}, {Op: "add", Path: "/metadata/managedFields", Value: stored.ManagedFields},
	})
	return &response{Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: patch}, err
}

// operation is one of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}
