package plugin

import (
	"fmt"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// installKind creates a CRD, unless an earlier test has. It waits for discovery, which may have a kind later than it is served.
func installKind(t testing.TB, definition *apiextensionsv1.CustomResourceDefinition) {
	_, err := apiextensionsclient.NewForConfigOrDie(shared.Config).CustomResourceDefinitions().Create(t.Context(), definition, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		clustertest.Must(t, err)
	}
	clustertest.Eventually(t, func() error {
		if r := run(t, nil, "kubectl", "get", definition.Name); r.exit != 0 {
			return fmt.Errorf("%+v", r)
		}
		return nil
	})
}

// TestStaleDiscovery takes down the server of one API group, which leaves that group stale in discovery.
func TestStaleDiscovery(t *testing.T) {
	s := newSpace(t)
	s.web(2, "")
	shared.Adapter.SetObject(s.name, "services", "front", "hits", resource.MustParse("20"))
	s.autoscale(fixture.Object("hits", fixture.Average("10")))
	s.autoscale(fixture.CPU(50), named("aggregated", "any"), func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Spec.ScaleTargetRef.APIVersion, hpa.Spec.ScaleTargetRef.Kind = adapter.Custom.String(), "Workload"
	})
	await := func(name string, parts ...string) {
		clustertest.Eventually(t, func() error {
			r := kubectlHPA(t, "check", "-n", s.name, name)
			return matches(r.stdout+r.stderr, parts...)
		})
	}
	await("web", "No findings in 1 HPA.")
	await("aggregated", "TargetUnavailable")

	apiService := "apiservice/" + adapter.Custom.Version + "." + adapter.Custom.Group
	working := run(t, nil, "kubectl", "get", apiService, "-o", "jsonpath={.spec.service.name}").stdout
	pointAt := func(service string) {
		if r := run(t, nil, "kubectl", "patch", apiService, "--type=merge", "-p", fmt.Sprintf(`{"spec":{"service":{"name":%q}}}`, service)); r.exit != 0 {
			t.Errorf("%+v", r)
		}
	}
	pointAt("gone")
	defer await("aggregated", "TargetUnavailable")
	defer await("web", "No findings in 1 HPA.")
	defer pointAt(working)
	await("aggregated", "Not checked: ", "is stale", "!TargetUnavailable")
	await("web", "InvalidMetric", "repair the adapter", "!no known available metric versions")
}
