package report

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Identity names one HPA, apart from an earlier or a later one of its name.
type Identity struct {
	types.NamespacedName
	UID types.UID
	// APIVersion is empty in a Stored.
	APIVersion string
}

// Stored is one version of an HPA. It is immutable, and is kept encoded, which takes a third of the memory.
type Stored struct {
	Identity
	resourceVersion string
	// head is all but the status, which a sync decodes alone.
	head   string
	status encodedStatus
}

// Encode drops only the managed fields, which an update keeps when it has none: an update replaces all the rest.
func Encode(hpa *hpav2.HorizontalPodAutoscaler) *Stored {
	head := hpav2.HorizontalPodAutoscaler{ObjectMeta: hpa.ObjectMeta, Spec: hpa.Spec}
	head.ManagedFields = nil
	return &Stored{
		Identity:        Identity{NamespacedName: types.NamespacedName{Namespace: observe.Intern(hpa.Namespace), Name: hpa.Name}, UID: hpa.UID},
		resourceVersion: hpa.ResourceVersion, head: marshal(&head), status: encodeStatus(&hpa.Status),
	}
}

// GetObjectMeta lets an informer key the HPA.
func (s *Stored) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, ResourceVersion: s.resourceVersion}
}

// Decode returns a new copy of the HPA.
func (s *Stored) Decode() *hpav2.HorizontalPodAutoscaler { return s.decodeWith(s.status) }

func (s *Stored) decodeWith(status encodedStatus) *hpav2.HorizontalPodAutoscaler {
	hpa := &hpav2.HorizontalPodAutoscaler{}
	utilruntime.Must(hpa.Unmarshal([]byte(s.head)))
	hpa.Namespace, hpa.Status = s.Namespace, *status.decode()
	return hpa
}

// encodedStatus is equal to another if the API server would store the same.
// It has two parts because a status that waits mostly differs from the stored one only in its current metrics.
type encodedStatus struct{ metrics, rest string }

// noStatus is the encoding of no status at all. That of an empty one has its zero counts.
var noStatus encodedStatus

func encodeStatus(s *explain.Status) encodedStatus {
	rest := *s
	rest.CurrentMetrics = nil
	return encodedStatus{metrics: marshal(&explain.Status{CurrentMetrics: s.CurrentMetrics}), rest: marshal(&rest)}
}

// sharingWith returns an equal status that uses the other's memory where it can.
func (e encodedStatus) sharingWith(other encodedStatus) encodedStatus {
	if e.rest == other.rest {
		return encodedStatus{metrics: e.metrics, rest: other.rest}
	}
	return e
}

func (e encodedStatus) decode() *explain.Status {
	s := &explain.Status{}
	// In joined messages the later value of a field wins.
	utilruntime.Must(s.Unmarshal([]byte(e.metrics + e.rest)))
	return s
}

func marshal(message interface{ Marshal() ([]byte, error) }) string {
	encoded, err := message.Marshal()
	utilruntime.Must(err)
	return string(encoded)
}
