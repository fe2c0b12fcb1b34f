package incluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

const (
	refusal  = "the CRD is kept"
	policies = "validatingadmissionpolicy,validatingadmissionpolicybinding"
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
	page := must(os.ReadFile("../../../docs/install.md"))(s.T)
	for _, block := range shBlock.FindAllStringSubmatch(string(page), -1) {
		if strings.Contains(block[1], text) {
			clustertest.Must(s.T, s.shell(block[1]))
			return
		}
	}
	s.Fatalf("the page has no command with %q", text)
}

// createData creates an object of each kind, once a new installation serves and protects them.
func (s space) createData() {
	s.Helper()
	s.expect([]string{"get", "khpa,loadhistories"})
	clustertest.Eventually(s.T, s.crdsAreProtected)
	s.apply(onQueue(custom))
	s.apply("apiVersion: autoscaling.kube-hpa.io/v1\nkind: LoadHistory\nmetadata: {name: khpa-web}\nformat: 1")
}

func (s space) crdsAreProtected() error {
	for _, crd := range []string{customkind.Resource.String(), historyv1.Resource.String()} {
		_, err := s.try("", "delete", "crd", crd, "--dry-run=server")
		if err == nil || !strings.Contains(err.Error(), refusal) {
			return errors.Join(fmt.Errorf("the policy does not protect %s", crd), err)
		}
	}
	return nil
}

func (s space) wantDataKept() {
	s.Helper()
	s.kubectl("get", "khpa/web", "loadhistory/khpa-web")
	clustertest.Must(s.T, s.crdsAreProtected())
}

// wantUninstalled asks for the policy by name, since the API server goes on applying one for a moment after it is gone.
func (s space) wantUninstalled() {
	s.Helper()
	if left := s.kubectl("get", "deployment,clusterrole", "--all-namespaces", "--selector=app.kubernetes.io/name=kube-hpa"); left != "" {
		s.Errorf("these are left:\n%s", left)
	}
	s.kubectl("get", policies, "kube-hpa-keep-crd")
	s.wantDataKept()
}

func (s space) deleteData() {
	s.Helper()
	s.follow("kubectl delete crd")
	s.follow("finalizers")
	if left := s.kubectl("get", "crd,"+policies, "--output=name"); strings.Contains(left, "kube-hpa") {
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
	deleteAll := func() {
		t.Helper()
		if err := s.shell("kubectl delete -f kube-hpa.yaml"); err == nil || !strings.Contains(err.Error(), refusal) {
			t.Errorf("want a refusal for the CRDs, got %v", err)
		}
		s.wantUninstalled()
	}
	s.follow(install)
	s.createData()

	t.Log("The documented command succeeds, also a second time.")
	s.follow(uninstall)
	s.follow(uninstall)
	s.wantUninstalled()

	t.Log("The policy outlasts a deletion of everything, also for an API server that starts afterwards.")
	s.follow(install)
	deleteAll()
	clustertest.Must(t, s.APIServer.Restart(t.Context()))
	// Until it has loaded its policies, it refuses for that reason.
	clustertest.Eventually(t, s.crdsAreProtected)
	deleteAll()

	t.Log("So it does after another installation.")
	s.follow(uninstall)
	s.follow(install)
	deleteAll()

	s.deleteData()
}
