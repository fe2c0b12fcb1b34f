// Package install builds the scheme of the autoscaling group. It is apart from the server's
// main scheme, where stock's types hold the same kinds.
package install

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	v1 "github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/v1"
	v2 "github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/v2"
)

var (
	// Scheme knows the internal, v1 and v2 forms of a HorizontalPodAutoscaler.
	Scheme = newScheme()
	// Codecs encodes and decodes the kinds of Scheme.
	Codecs = serializer.NewCodecFactory(Scheme)
)

func newScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(autoscaling.AddToScheme, v2.AddToScheme, v1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(s))
	utilruntime.Must(s.SetVersionPriority(hpav2.SchemeGroupVersion, autoscalingv1.SchemeGroupVersion))
	// The server looks up the options of a request in the core group.
	metav1.AddToGroupVersion(s, schema.GroupVersion{Version: "v1"})
	return s
}
