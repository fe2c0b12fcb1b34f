package horizontalpodautoscaler

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/validation"
)

// removedGroup is the one group that held workloads and is no longer served. The version in a reference does not matter.
const removedGroup = "extensions"

// successors gives the apiVersion of each kind of removedGroup that is still served, in lower case.
var successors = map[string]string{
	"deployment": "apps/v1", "replicaset": "apps/v1", "daemonset": "apps/v1",
	"ingress": "networking.k8s.io/v1", "networkpolicy": "networking.k8s.io/v1",
}

// scalableKinds lists, for each built-in group that has any, the kinds with a scale subresource.
var scalableKinds = map[string][]string{
	"":     {"ReplicationController"},
	"apps": {"Deployment", "ReplicaSet", "StatefulSet"},
}

// referenceWarnings names the references that no cluster can resolve.
func referenceWarnings(spec stock.HorizontalPodAutoscalerSpec) []string {
	path := field.NewPath("spec", "scaleTargetRef")
	found := slices.Concat(removedGroupWarning(path, spec.ScaleTargetRef), kindWarning(path, spec.ScaleTargetRef))
	for i, metric := range spec.Metrics {
		if metric.Object != nil {
			path := validation.MetricsPath.Index(i).Child("object", "describedObject")
			found = append(found, removedGroupWarning(path, metric.Object.DescribedObject)...)
		}
	}
	return found
}

func groupOf(ref stock.CrossVersionObjectReference) string {
	return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
}

func removedGroupWarning(path *field.Path, ref stock.CrossVersionObjectReference) []string {
	if groupOf(ref) != removedGroup {
		return nil
	}
	text := fmt.Sprintf("%s: the group %s is no longer served, so the object will never be found", path.Child("apiVersion"), removedGroup)
	if successor, found := successors[strings.ToLower(ref.Kind)]; found {
		text += "; use " + successor
	}
	return []string{text}
}

// kindWarning follows discovery, which knows a kind by its exact name and in lower case.
func kindWarning(path *field.Path, ref stock.CrossVersionObjectReference) []string {
	kinds, builtIn := scalableKinds[groupOf(ref)]
	if !builtIn || slices.ContainsFunc(kinds, func(kind string) bool { return ref.Kind == kind || ref.Kind == strings.ToLower(kind) }) {
		return nil
	}
	meant := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(ref.Kind)), "s")
	if i := slices.IndexFunc(kinds, func(kind string) bool { return strings.ToLower(kind) == meant }); i >= 0 {
		return []string{fmt.Sprintf("%s: %+.64q matches no kind, so the target will never be found; write %s", path.Child("kind"), ref.Kind, kinds[i])}
	}
	return []string{fmt.Sprintf("%s: %+.64q is not a kind of %+.64q that can be scaled; those are %s",
		path.Child("kind"), ref.Kind, ref.APIVersion, strings.Join(kinds, ", "))}
}
