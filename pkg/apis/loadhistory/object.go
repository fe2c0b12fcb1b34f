// Package loadhistory reads and writes the LoadHistory of an HPA of either kind.
package loadhistory

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Format is the newest format that this release reads, and the one that it writes.
const Format = 1

// The errors of Decode.
var (
	ErrDamaged     = forecast.ErrDamaged
	ErrNewerFormat = forecast.ErrNewerFormat
)

// Subject is the HPA that a history belongs to, and the target that it is about.
type Subject struct {
	// APIVersion tells the kind of HPA. It may be empty for the native one.
	APIVersion string
	Name       string
	UID        types.UID
	Target     observe.Key
}

// SubjectOf returns the subject of an HPA's history.
func SubjectOf(hpa *hpav2.HorizontalPodAutoscaler) Subject {
	return Subject{APIVersion: hpa.APIVersion, Name: hpa.Name, UID: hpa.UID, Target: observe.KeyOf(hpa.Namespace, hpa.Spec.ScaleTargetRef)}
}

func (s Subject) apiVersion() string { return cmp.Or(s.APIVersion, hpav2.SchemeGroupVersion.String()) }

func (s Subject) target() string { return s.Target.Kind.String() + "/" + s.Target.Name }

// ObjectName returns the name of the LoadHistory. It has no UID in it, so that an HPA finds its history in a restored backup.
func (s Subject) ObjectName() string {
	name := "khpa-" + s.Name
	if s.apiVersion() == hpav2.SchemeGroupVersion.String() {
		name = "hpa-" + s.Name
	}
	if len(name) <= validation.DNS1123SubdomainMaxLength {
		return name
	}
	hash := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", hash[:8])
	return strings.TrimRight(name[:validation.DNS1123SubdomainMaxLength-len(suffix)], ".") + suffix
}

// Owns reports whether an object goes when this HPA does, and not with an earlier one of its name.
func (s Subject) Owns(object *historyv1.LoadHistory) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return owner != nil && owner.UID == s.UID
}

// Encode returns a new object with the first decision.MaxLoads loads. It shares no memory with them.
func (s Subject) Encode(loads []decision.Load) *historyv1.LoadHistory {
	// With blockOwnerDeletion, the OwnerReferencesPermissionEnforcement admission plugin would want a right to change HPAs.
	owner := metav1.OwnerReference{APIVersion: s.apiVersion(), Kind: "HorizontalPodAutoscaler", Name: s.Name, UID: s.UID, Controller: new(true)}
	object := &historyv1.LoadHistory{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Target.Namespace, Name: s.ObjectName(), OwnerReferences: []metav1.OwnerReference{owner}},
		Format:     Format, Target: s.target(), SaveTime: new(metav1.Now()),
	}
	for _, load := range loads[:min(len(loads), decision.MaxLoads)] {
		data, err := load.Series.MarshalBinary()
		utilruntime.Must(err)
		object.Loads = append(object.Loads, historyv1.Load{Metric: load.Key, Data: data})
	}
	return object
}

// Decode returns an object's loads, or none if they are another target's. With ErrDamaged it returns those that are whole.
func (s Subject) Decode(object *historyv1.LoadHistory) (loads []decision.Load, damage error) {
	switch {
	case object.Format > Format:
		return nil, fmt.Errorf("format %d: %w", object.Format, ErrNewerFormat)
	case object.Format < 1:
		return nil, fmt.Errorf("format %d: %w", object.Format, ErrDamaged)
	case object.Target != s.target():
		return nil, nil
	}
	for _, stored := range object.Loads[:min(len(object.Loads), decision.MaxLoads)] {
		series := &forecast.Series{}
		err := series.UnmarshalBinary(stored.Data)
		if err == nil {
			loads = append(loads, decision.Load{Key: stored.Metric, Series: series})
			continue
		}
		damage = fmt.Errorf("%s: %w", plaintext.Clean(stored.Metric, plaintext.ForeignLimit), err)
		if errors.Is(err, ErrNewerFormat) {
			return nil, damage
		}
	}
	return loads, damage
}
