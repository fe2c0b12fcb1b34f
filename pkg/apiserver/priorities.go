package apiserver

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	controlplane "k8s.io/kubernetes/pkg/controlplane/apiserver"
)

type versionPriorities map[string]int32

// groupPriorities orders, in discovery, the groups that a generic control plane lacks. Stock's numbers
// are private, and a version that is missing here is not discovered: test/parity compares the two.
var groupPriorities = []struct {
	name     string
	priority int32
	versions versionPriorities
}{
	{"apps", 17800, versionPriorities{"v1": 15}},
	{"autoscaling", 17500, versionPriorities{"v2": 30, "v1": 15}},
	{"batch", 17400, versionPriorities{"v1": 15}},
	{"networking.k8s.io", 17200, versionPriorities{"v1": 15, "v1beta1": 9}},
	{"policy", 17100, versionPriorities{"v1": 15}},
	{"storage.k8s.io", 16800, versionPriorities{"v1": 15, "v1beta1": 9, "v1alpha1": 1}},
	{"scheduling.k8s.io", 16600, versionPriorities{"v1": 15, "v1beta1": 9, "v1alpha3": 3}},
	{"node.k8s.io", 16300, versionPriorities{"v1": 15}},
	{"resource.k8s.io", 16200, versionPriorities{"v1": 21, "v1beta2": 15, "v1beta1": 9, "v1alpha3": 1}},
	{"lifecycle.k8s.io", 15700, versionPriorities{"v1alpha1": 1}},
}

func apiServicePriorities() map[schema.GroupVersion]controlplane.APIServicePriority {
	priorities := controlplane.DefaultGenericAPIServicePriorities()
	for _, group := range groupPriorities {
		for version, priority := range group.versions {
			priorities[schema.GroupVersion{Group: group.name, Version: version}] = controlplane.APIServicePriority{Group: group.priority, Version: priority}
		}
	}
	return priorities
}
