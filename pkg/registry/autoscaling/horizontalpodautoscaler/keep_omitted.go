package horizontalpodautoscaler

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// KeepOmittedFields restores the added spec fields that a PUT leaves out, because a client built on
// stock's types cannot send them. It must be first in the admission chain: a strategy runs after
// mutating webhooks and policies, which would take the field for unset and could default it.
type KeepOmittedFields struct{}

var _ admission.MutationInterface = KeepOmittedFields{}

// Handles selects updates, which include patches.
func (KeepOmittedFields) Handles(op admission.Operation) bool {
	return op == admission.Update
}

// Admit copies each omitted field from the stored object, with its managers.
func (KeepOmittedFields) Admit(ctx context.Context, attrs admission.Attributes, _ admission.ObjectInterfaces) error {
	hpa, isHPA := attrs.GetObject().(*autoscaling.HorizontalPodAutoscaler)
	if !isHPA || attrs.GetSubresource() != "" || !isPut(ctx) {
		return nil
	}
	stored := asHPA(attrs.GetOldObject())
	var kept []addedField
	if keep(&hpa.AddedSpec.SelectionStrategy, stored.AddedSpec.SelectionStrategy) {
		kept = append(kept, selectionStrategy)
	}
	if keep(&hpa.AddedSpec.SyncPeriodSeconds, stored.AddedSpec.SyncPeriodSeconds) {
		kept = append(kept, syncPeriod)
	}
	for _, f := range kept {
		warning.AddWarning(ctx, "", f.name(ctx)+": kept, although this update omits it; remove it with a patch, kubectl edit or kubectl apply")
		if err := keepManagers(hpa, stored, f); err != nil {
			return fmt.Errorf("keeping the managers of %s: %w", f.path, err)
		}
	}
	return nil
}

func isPut(ctx context.Context) bool {
	info, found := request.RequestInfoFrom(ctx)
	return found && info.Verb == "update"
}

func keep[T any](value **T, stored *T) bool {
	if *value != nil || stored == nil {
		return false
	}
	*value = new(*stored)
	return true
}

// keepManagers undoes the field manager's record of a removal, which it made before admission.
// A server-side apply could never remove a field that is left without its manager.
func keepManagers(hpa, stored *autoscaling.HorizontalPodAutoscaler, f addedField) error {
	if len(hpa.ManagedFields) == 0 {
		return nil // The request cleared managedFields.
	}
	for position, before := range stored.ManagedFields {
		owned, err := ownedBy(before)
		if err != nil {
			return err
		}
		path := f.managedPath(before.APIVersion)
		if !owned.Has(path) {
			continue
		}
		i := slices.IndexFunc(hpa.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return sameManager(e, before) })
		if i < 0 {
			// The manager was dropped with its last field.
			i, before.FieldsV1 = min(position, len(hpa.ManagedFields)), nil
			hpa.ManagedFields = slices.Insert(hpa.ManagedFields, i, *before.DeepCopy())
		}
		if err := addOwned(&hpa.ManagedFields[i], path); err != nil {
			return err
		}
	}
	return nil
}

func sameManager(a, b metav1.ManagedFieldsEntry) bool {
	return a.Manager == b.Manager && a.Operation == b.Operation && a.APIVersion == b.APIVersion && a.Subresource == b.Subresource
}

func ownedBy(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	owned := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return owned, nil
	}
	return owned, owned.FromJSON(entry.FieldsV1.GetRawReader())
}

func addOwned(entry *metav1.ManagedFieldsEntry, path fieldpath.Path) error {
	owned, err := ownedBy(*entry)
	if err != nil {
		return err
	}
	owned.Insert(path)
	raw, err := owned.ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(raw))
	return err
}
