package horizontalpodautoscaler

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
)

// Findings are what the API server would say about a manifest.
type Findings struct {
	// Errors are the causes of a 422.
	Errors field.ErrorList
	// Warnings each start with the path of a field. Those about the spec are given only if there are no Errors.
	Warnings []string
}

// Check answers as an API server with kube-hpa's gates on would answer a request to create the manifest, and needs no server.
// The manifest is a v2 HPA of github.com/kube-hpa/api or a v1 HPA of k8s.io/api, and is not changed.
// The error is for any other object, and for a v1 annotation that cannot be decoded.
func Check(manifest runtime.Object) (Findings, error) {
	kinds, _, err := install.Scheme.ObjectKinds(manifest)
	if err != nil {
		return Findings{}, fmt.Errorf("%T is not a HorizontalPodAutoscaler: %w", manifest, err)
	}
	manifest = manifest.DeepCopyObject()
	install.Scheme.Default(manifest)
	hpa := &autoscaling.HorizontalPodAutoscaler{}
	if err := install.Scheme.Convert(manifest, hpa, nil); err != nil {
		return Findings{}, err
	}

	// The server would fill these in, or clear them.
	hpa.Namespace = cmp.Or(hpa.Namespace, metav1.NamespaceDefault)
	if hpa.Name == "" && hpa.GenerateName != "" {
		hpa.Name = strategy.GenerateName(hpa.GenerateName)
	}
	hpa.Status, hpa.AddedStatus = stock.HorizontalPodAutoscalerStatus{}, autoscaling.AddedStatus{}
	defaultBehavior(hpa)

	ctx := request.WithRequestInfo(context.Background(), &request.RequestInfo{APIGroup: kinds[0].Group, APIVersion: kinds[0].Version, Resource: Resource})
	findings := Findings{Errors: rest.ValidateCreate(ctx, hpa, strategy), Warnings: discardWarnings(hpa)}
	if len(findings.Errors) == 0 {
		findings.Warnings = append(findings.Warnings, strategy.WarningsOnCreate(ctx, hpa)...)
	}
	return findings, nil
}
