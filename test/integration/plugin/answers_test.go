package plugin

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestWhyTakesAWorkload(t *testing.T) {
	s := newSpace(t)
	s.web(2, "100m")
	s.autoscale(fixture.CPU(50), named("scaler", "web"))
	for _, name := range []string{"deploy/web", "Deployment/web", "deployments.apps/web", "horizontalpodautoscaler.autoscaling/scaler"} {
		wantText(t, kubectlHPA(t, "why", "-n", s.name, name).stdout, s.name+"/scaler", "cpu asks for 4")
	}
	wantText(t, kubectlHPA(t, "why", "-n", s.name, "sts/web").stderr, `no HPA for the statefulset "web"`)
	wantText(t, kubectlHPA(t, "why", "-n", s.name, "nonsense/web").stderr, "neither an HPA nor a workload")
}

// wantEverywhere requires a finding of all three commands.
func wantEverywhere(t *testing.T, code assess.Code, args ...string) {
	t.Helper()
	for _, command := range []string{"top", "check", "why"} {
		wantText(t, kubectlHPA(t, append([]string{command}, args...)...).stdout, string(code))
	}
}

func TestLimitsThatRuleOutAScaleUp(t *testing.T) {
	s := newSpace(t)
	s.web(2, "100m", func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Limits = cpu("100m") })
	s.autoscale(fixture.CPU(95))
	wantEverywhere(t, assess.Unreachable, "-n", s.name)
}

// installAnyFields installs a kind whose objects may have any fields.
func installAnyFields(t *testing.T, resource schema.GroupVersionResource, kind string) {
	installKind(t, &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: resource.GroupResource().String(), Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, for a test"}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: resource.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: resource.Resource, Kind: kind},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: resource.Version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
				OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
			}}},
		},
	})
}

func TestAVPAOnTheMeasuredRequest(t *testing.T) {
	installAnyFields(t, manifest.VPAResource, "VerticalPodAutoscaler")
	s := newSpace(t)
	s.web(2, "50m")
	s.autoscale(fixture.CPU(50))
	const vpa = `{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: sizes}, spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`
	must(shared.APIServer.Kubectl(t.Context(), localcluster.Stock, "---\n"+vpa, "apply", "-n", s.name, "-f", "-"))(t)
	wantEverywhere(t, assess.VPAConflict, "-n", s.name)
}

// This test has a cluster of its own, which has the custom kind and then loses every trace of its controller.
func TestTheCustomKindWithAndWithoutItsController(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, localcluster.Options{APIServer: stockCluster.APIServer, Controller: &localcluster.ControllerOptions{}})
	connection := "--kubeconfig=" + c.Kubeconfig
	kubectl := func(stdin string, args ...string) {
		t.Helper()
		must(c.APIServer.Kubectl(t.Context(), localcluster.Stock, stdin, args...))(t)
	}
	kubectl("", "create", "deployment", "web", "--image=web")
	kubectl(`apiVersion: autoscaling.kube-hpa.io/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, annotations: {kube-hpa.io/fallback-replicas: "3", kube-hpa.io/fallback-after-seconds: "0"}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
  metrics: [{type: External, external: {metric: {name: gone}, target: {type: AverageValue, averageValue: 1}}}]
`, "apply", "-f", "-")
	clustertest.Eventually(t, func() error { return matches(kubectlHPA(t, "top", connection).stdout, "InvalidMetric,Fallback") })

	kubectl("", "create", "role", "native", "--verb=get,list", "--resource=horizontalpodautoscalers.autoscaling")
	kubectl("", "create", "rolebinding", "native", "--role=native", "--user=native")
	clustertest.Eventually(t, func() error {
		return matches(kubectlHPA(t, "convert", connection, "--as=native").stderr, "no hpa to convert")
	})
	wantText(t, kubectlHPA(t, "convert", "--to=hpa", "web", connection, "--as=native").stderr, "is forbidden")

	clustertest.Must(t, c.Controller.Stop())
	kubectl("", "delete", "lease", "-n", "kube-hpa", "--all")
	kubectl("", "delete", "khpa", "web")
	kubectl(fmt.Sprintf(hpaWithoutTarget, "autoscaling.kube-hpa.io/v2", "web"), "apply", "-f", "-")
	wantEverywhere(t, assess.ControllerStopped, connection)
}
