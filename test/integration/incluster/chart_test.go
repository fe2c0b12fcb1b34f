package incluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

const deployDir = "../../../deploy"

func helm(t *testing.T, c *localcluster.Cluster, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), must(localcluster.Tool("helm"))(t), append([]string{"--namespace=kube-hpa"}, args...)...)
	cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + t.TempDir()}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("helm %s: %v\n%s", args, err, output)
	}
}

func TestHelmInstallsUpgradesAndLeavesTheHPAs(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, controlPlane())
	s, own := newSpace(t, c), space{t, c, "kube-hpa"}
	helm(t, c, "install", "kube-hpa", deployDir+"/chart", "--create-namespace")
	own.expect([]string{"get", "deployment,pdb,serviceaccount,khpa"}, "deployment.apps/kube-hpa 0/2", "policy/kube-hpa N/A 1", "serviceaccount/kube-hpa")
	s.createData()

	helm(t, c, "upgrade", "kube-hpa", deployDir+"/chart", "--set=args={--kube-api-qps=50},image.tag=7,podLabels.team=a,tolerations[0].operator=Exists")
	own.expect(get("deployment/kube-hpa", "{.spec.template}"), `"--kube-api-qps=50"`, `controller:7"`, `"team":"a"`, `"operator":"Exists"`)

	helm(t, c, "upgrade", "kube-hpa", deployDir+"/chart",
		"--set=sources.pods=false,sources.prometheus.url=http://p:9090,sources.prometheus.configSecret=login,sources.prometheus.trustedNamespaces={a,b}")
	own.expect(get("deployment/kube-hpa", "{.spec.template}"), `read-pods=false"`, `"--prometheus-url=http://p:9090"`, `namespaces=a,b"`,
		`file=/etc/kube-hpa/prometheus/config.yaml"`, `"mountPath":"/etc/kube-hpa/prometheus"`, `"secretName":"login"`)

	values := filepath.Join(t.TempDir(), "values.yaml")
	const others = "{image: {tag: 20270102, digest: 'sha256:ab'}, commonLabels: {team: b}, hostNetwork: true, podSecurityContext: {runAsUser: 7}, webhook: {enabled: false}}"
	clustertest.Must(t, os.WriteFile(values, []byte(others), 0o600))
	helm(t, c, "upgrade", "kube-hpa", deployDir+"/chart", "--values="+values)
	own.expect(get("deployment/kube-hpa", "{.spec.template}"), `controller:20270102@sha256:ab"`, `"team":"b"`, `"hostNetwork":true`, `"runAsUser":7`)
	own.expect([]string{"get", "clusterrole", "--selector=team=b"}, "kube-hpa:controller")
	if left := own.kubectl("get", "mutatingwebhookconfiguration,secret,role", "--output=name"); strings.Contains(left, "webhook") {
		t.Errorf("these are left without a webhook:\n%s", left)
	}

	helm(t, c, "uninstall", "kube-hpa")
	s.wantUninstalled()
	helm(t, c, "install", "kube-hpa", deployDir+"/chart")
	s.wantDataKept()

	helm(t, c, "uninstall", "kube-hpa", "--wait")
	s.deleteData()
}

func TestPodMeetsTheRestrictedLevel(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.kubectl("label", "namespace", s.name, "pod-security.kubernetes.io/enforce=restricted")
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "controller"}, Spec: must(localcluster.ChartDeployment())(t).Spec.Template.Spec}
	admit := func() error {
		_, err := s.Client.CoreV1().Pods(s.name).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	asInTheChart := pod.Spec.SecurityContext
	pod.Spec.SecurityContext = nil
	clustertest.Eventually(t, func() error {
		if admit() == nil {
			return errors.New("the level is not enforced")
		}
		return nil
	})
	pod.Spec.SecurityContext = asInTheChart
	clustertest.Must(t, admit())
}

func TestNamePrefixFollowsTheTarget(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	clustertest.Must(t, os.CopyFS(filepath.Join(dir, "kube-hpa"), os.DirFS(deployDir+"/kustomize")))
	var objects []string
	for i, target := range []string{"apiVersion: apps/v1, kind: Deployment", "apiVersion: apps/v1, kind: StatefulSet", "apiVersion: argoproj.io/v1alpha1, kind: Rollout"} {
		name := fmt.Sprint("app", i)
		objects = append(objects, fmt.Sprintf("{%s, metadata: {name: %s}}", target, name),
			manifest(custom, name, fmt.Sprintf("scaleTargetRef: {%s, name: %s}", target, name), upToFifty))
	}
	for name, text := range map[string]string{
		"objects.yaml":       "---\n" + strings.Join(objects, "\n---\n"),
		"kustomization.yaml": "namePrefix: shop-\nresources: [objects.yaml]\ncomponents: [kube-hpa]\n",
	} {
		clustertest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	rendered := must(shared.APIServer.Kubectl(t.Context(), localcluster.Stock, "", "kustomize", dir))(t).Stdout
	names := slices.DeleteFunc(strings.Split(rendered, "\n"), func(line string) bool { return !strings.Contains(line, "name: shop-app") })
	// Each workload, each HPA and each reference has the prefix.
	if len(names) != 9 {
		t.Errorf("%d names have the prefix, want 9:\n%s", len(names), rendered)
	}
}
