package convert

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// conversion collects what is to be printed.
type conversion struct {
	toNative bool
	// objects are JSON, which takes a twentieth of the memory of decoded ones.
	objects  []json.RawMessage
	warnings []string
}

func (c *conversion) warn(hpa *hpav2.HorizontalPodAutoscaler, format string, args ...any) {
	c.warnings = append(c.warnings, hpa.Name+": "+fmt.Sprintf(format, args...))
}

func (c *conversion) keep(object *unstructured.Unstructured) error {
	data, err := json.Marshal(object.Object)
	c.objects = append(c.objects, data)
	return err
}

// addManifest takes an HPA as it is written, and as the API server would store it.
func (c *conversion) addManifest(written *unstructured.Unstructured, stored *hpav2.HorizontalPodAutoscaler) error {
	if customkind.Is(stored) != c.toNative {
		return c.keep(written)
	}
	return c.add(written, stored)
}

// add makes a new object from the spec of the written one, which keeps its omissions and its spelling.
func (c *conversion) add(written *unstructured.Unstructured, stored *hpav2.HorizontalPodAutoscaler) error {
	written, err := manifest.ApplicableV2(written, stored)
	if err != nil {
		return err
	}
	converted := &unstructured.Unstructured{Object: map[string]any{"spec": written.Object["spec"]}}
	converted.SetGroupVersionKind(customkind.GroupVersion.WithKind(customkind.Kind))
	converted.SetName(written.GetName())
	converted.SetGenerateName(written.GetGenerateName())
	converted.SetNamespace(written.GetNamespace())
	converted.SetLabels(written.GetLabels())

	kept := map[string]string{}
	maps.Copy(kept, written.GetAnnotations())
	if c.toNative {
		converted.SetAPIVersion(hpav2.SchemeGroupVersion.String())
		moveFieldsToAnnotations(converted, &stored.Spec, kept)
		c.warnOfStock(stored)
	}
	if len(kept) > 0 {
		converted.SetAnnotations(kept)
	}
	return c.keep(converted)
}

// moveFieldsToAnnotations takes out the fields that a stock API server refuses.
func moveFieldsToAnnotations(object *unstructured.Unstructured, spec *hpav2.HorizontalPodAutoscalerSpec, to map[string]string) {
	unstructured.RemoveNestedField(object.Object, "spec", "selectionStrategy")
	unstructured.RemoveNestedField(object.Object, "spec", "behavior", "syncPeriodSeconds")
	if spec.SelectionStrategy != nil {
		to[annotations.SelectionStrategy] = string(*spec.SelectionStrategy)
	}
	if spec.Behavior == nil || spec.Behavior.SyncPeriodSeconds == nil {
		return
	}
	to[annotations.SyncPeriodSeconds] = strconv.Itoa(int(*spec.Behavior.SyncPeriodSeconds))
	// An empty behavior would bring policies that the period alone did not.
	if rest, _, _ := unstructured.NestedMap(object.Object, "spec", "behavior"); len(rest) == 0 {
		unstructured.RemoveNestedField(object.Object, "spec", "behavior")
	}
}

// warnOfStock says what Kubernetes' own controller will do otherwise.
func (c *conversion) warnOfStock(hpa *hpav2.HorizontalPodAutoscaler) {
	for _, ignored := range annotations.IgnoredByStock(hpa, time.Now()) {
		c.warn(hpa, "Kubernetes' own controller %s", ignored.UnderStock)
	}
	if scaling.NativeHPAOf(hpa).ScaledToZero {
		c.warn(hpa, "Kubernetes' own controller will not wake the target, which is at zero; scale it to 1")
	}
}
