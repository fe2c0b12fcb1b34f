package horizontalpodautoscaler

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// keepOmittedFields restores each added spec field that a PUT leaves out, with its managers,
// unless the writer can see it. A client built on stock's types cannot send the fields.
func keepOmittedFields(ctx context.Context, hpa, stored *autoscaling.HorizontalPodAutoscaler, w writer) error {
	sent, before := &hpa.AddedSpec, stored.AddedSpec.DeepCopy()
	for _, f := range []struct {
		addedField
		omitted bool
		restore func()
	}{
		{selectionStrategy, sent.SelectionStrategy == nil && before.SelectionStrategy != nil, func() { sent.SelectionStrategy = before.SelectionStrategy }},
		{syncPeriod, sent.SyncPeriodSeconds == nil && before.SyncPeriodSeconds != nil, func() { sent.SyncPeriodSeconds = before.SyncPeriodSeconds }},
	} {
		if !f.omitted {
			continue
		}
		seen, err := w.sees(f.addedField, stored.ManagedFields)
		if err == nil && !seen {
			f.restore()
			warning.AddWarning(ctx, "", f.name(ctx)+": kept, although this update omits it, because its field manager does not own it; remove it with a patch or with kubectl")
			err = keepManagers(hpa, stored, f.addedField)
		}
		if err != nil {
			return fmt.Errorf("reading the managers of %s: %w", f.path, err)
		}
	}
	return nil
}

func isPut(ctx context.Context) bool {
	info, found := request.RequestInfoFrom(ctx)
	return found && info.Verb == "update"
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
