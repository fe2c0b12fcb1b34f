package apiserver_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// The example is built in a new module, by the steps in the README of the API module.
func TestAnotherModuleReadsADecision(t *testing.T) {
	module, err := filepath.Abs("../../../staging/src/github.com/kube-hpa/api")
	clustertest.Must(t, err)
	dir := t.TempDir()
	clustertest.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(module, "examples/read-decision"))))
	goCommand := func(args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Stderr, cmd.Env = dir, &stderr, append(cmd.Environ(), "KUBECONFIG="+shared.Kubeconfig)
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
		}
		return string(out)
	}
	goCommand("mod", "init", "example.test/reader")
	goCommand("mod", "edit", "-require", "github.com/kube-hpa/api@v0.0.0", "-replace", "github.com/kube-hpa/api="+module)
	goCommand("mod", "tidy")
	if graph := goCommand("mod", "graph"); strings.Contains(graph, "k8s.io/kubernetes@") {
		t.Errorf("the module graph has k8s.io/kubernetes:\n%s", graph)
	}

	c := newClient(t)
	c.CreateFull()
	apitest.Equal(t, "output", `4 -> 8 replicas, PolicyLimited: "the scale-up policy allows 8"
  ContainerResource "cpu": AboveTarget
  External "queue": FetchFailed
`, goCommand("run", ".", c.Namespace, apitest.Name))
}
