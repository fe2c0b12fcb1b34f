package scaling

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

// invalidMark is an annotation that exists only in memory: no API server stores a key with a space.
const invalidMark = annotations.Prefix + "invalid spec"

// MarkInvalid says of an HPA that was read without the API server's validation that it has failed it.
// Such an HPA reports the cause, writes no count and stops no other.
func MarkInvalid(hpa *hpav2.HorizontalPodAutoscaler, cause error) {
	metav1.SetMetaDataAnnotation(&hpa.ObjectMeta, invalidMark, plaintext.Clean(cause.Error(), 2*plaintext.ForeignLimit))
}

// InvalidCause returns the cause that an HPA is marked with, or "".
func InvalidCause(hpa *hpav2.HorizontalPodAutoscaler) string { return hpa.Annotations[invalidMark] }

// WithoutInvalidMark returns an HPA's annotations as they are stored.
func WithoutInvalidMark(marked map[string]string) map[string]string {
	stored := maps.Clone(marked)
	delete(stored, invalidMark)
	return stored
}
