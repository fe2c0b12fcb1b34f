package virtual

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// Widget is the custom kind of target. Its objects are nothing but their scale.
// It can be watched only while Cluster.CRDs holds WidgetCRD.
var Widget = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

var widgetKind = fixture.Kind{GroupVersionKind: Widget}

// WidgetCRD returns the established CRD of Widgets.
func WidgetCRD() *apiextensionsv1.CustomResourceDefinition {
	crd := widgetKind.Definition()
	crd.UID = "widgets"
	crd.Status.AcceptedNames = crd.Spec.Names
	crd.Status.Conditions = []apiextensionsv1.CustomResourceDefinitionCondition{{Type: apiextensionsv1.Established, Status: apiextensionsv1.ConditionTrue}}
	return crd
}

// customSource serves Widgets as the dynamic client does.
func (c *Cluster) customSource(schema.GroupVersionResource) cache.ListerWatcher {
	return c.Widgets.SourceAs(&unstructured.UnstructuredList{}, func(scale *autoscalingv1.Scale) runtime.Object {
		widget := widgetKind.New(scale.Name, int64(scale.Spec.Replicas), "", scale.OwnerReferences...)
		widget.Object["status"] = map[string]any{"replicas": int64(scale.Status.Replicas), "selector": scale.Status.Selector}
		widget.SetNamespace(scale.Namespace)
		widget.SetUID(scale.UID)
		widget.SetResourceVersion(scale.ResourceVersion)
		return widget
	})
}
