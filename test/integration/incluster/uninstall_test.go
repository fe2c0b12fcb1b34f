package incluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

var shBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// shell runs a script in the directory of kube-hpa.yaml, with stock's kubectl. It stops at the first error.
func (s space) shell(script string) error {
	kubectl := must(localcluster.Binary(localcluster.Stock, "kubectl"))(s.T)
	cmd := exec.CommandContext(s.Context(), "sh", "-e", "-c", script)
	cmd.Dir = deployDir
	cmd.Env = []string{"KUBECONFIG=" + s.Kubeconfig, "HOME=" + s.TempDir(), "PATH=" + filepath.Dir(kubectl)}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, output)
	}
	return nil
}

// follow runs the first sh block of the chart's page that has the text.
func (s space) follow(text string) {
	s.Helper()
	s.followIn("docs/install.md", text)
}

func (s space) followIn(file, text string) {
	s.Helper()
	page := must(os.ReadFile("../../../" + file))(s.T)
	for _, block := range shBlock.FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], text) {
			clustertest.Must(s.T, s.shell(block[1]))
			return
		}
	}
	s.Fatalf("the page has no command with %q", text)
}

// createData creates an object of each kind, once a new installation serves them.
func (s space) createData() {
	s.Helper()
	s.expect([]string{"get", "khpa,loadhistories"})
	s.apply(onQueue(custom))
	s.apply("apiVersion: autoscaling.kube-hpa.io/v1\nkind: LoadHistory\nmetadata: {name: khpa-web}\nformat: 1")
}

func (s space) wantDataKept() {
	s.Helper()
	s.kubectl("get", "khpa/web", "loadhistory/khpa-web")
}

func (s space) wantUninstalled() {
	s.Helper()
	if left := s.kubectl("get", "deployment,clusterrole,mutatingwebhookconfiguration", "--all-namespaces", "--selector=app.kubernetes.io/name=kube-hpa"); left != "" {
		s.Errorf("these are left:\n%s", left)
	}
	s.wantDataKept()
}

func (s space) deleteData() {
	s.Helper()
	s.follow("kubectl delete crd")
	if left := s.kubectl("get", "crd", "--output=name"); strings.Contains(left, "kube-hpa") {
		s.Errorf("these are left:\n%s", left)
	}
}

func TestNoNumberOfDeletionsOfTheManifestLosesData(t *testing.T) {
	t.Parallel()
	options := controlPlane()
	options.Metrics = localcluster.NoMetrics
	options.Manager = &localcluster.ManagerOptions{Build: localcluster.Stock, Flags: []string{"--controllers=namespace,garbagecollector"}}
	s := newSpace(t, clustertest.Start(t, options))
	const install, uninstall = "kubectl apply --server-side", "kubectl delete -f"
	s.follow(install)
	s.createData()
	for range 2 {
		s.follow(uninstall)
		s.follow(uninstall)
		s.wantUninstalled()
		s.follow(install)
	}
	s.deleteData()
}

func TestTheChangelogRemovesThePolicyOfEarlierCharts(t *testing.T) {
	t.Parallel()
	s := newSpace(t, clustertest.Start(t, controlPlane()))
	s.follow("kubectl apply --server-side")
	s.createData()
	const policy = `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: kube-hpa-keep-crd, finalizers: [kube-hpa.io/keep-crd]},
  spec: {matchConstraints: {resourceRules: [{apiGroups: [none], apiVersions: ["*"], resources: [none], operations: [DELETE]}]}, validations: [{expression: "false"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: kube-hpa-keep-crd, finalizers: [kube-hpa.io/keep-crd]},
  spec: {policyName: kube-hpa-keep-crd, validationActions: [Deny]}}`
	s.apply("---\n" + policy)
	// A prune has left one of the two as being deleted.
	s.kubectl("delete", "validatingadmissionpolicy", "kube-hpa-keep-crd", "--wait=false")
	s.followIn("CHANGELOG.md", "kube-hpa-keep-crd")
	if left := s.kubectl("get", "validatingadmissionpolicy,validatingadmissionpolicybinding", "--output=name"); left != "" {
		t.Errorf("these are left:\n%s", left)
	}
	s.wantDataKept()
}
