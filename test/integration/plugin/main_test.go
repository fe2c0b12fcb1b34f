// Package plugin tests kubectl hpa as stock's kubectl runs it, against stock's API server.
//
// No controller runs unless a test starts one, so each test says exactly which pods exist.
package plugin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/check"
)

var shared *localcluster.Cluster

var stockCluster = localcluster.Options{APIServer: localcluster.APIServerOptions{Build: localcluster.Stock}, Metrics: localcluster.AdapterMetrics}

func TestMain(m *testing.M) { clustertest.Main(m, stockCluster, &shared) }

// must is called as must(f())(t), and ends the test on an error.
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		clustertest.Must(t, err)
		return value
	}
}

type result struct {
	stdout, stderr string
	exit           int
}

// run runs a command with stock's kubectl and the plugin on the PATH, and with any further directories.
func run(t testing.TB, path []string, command ...string) result {
	t.Helper()
	kubectl := must(localcluster.Binary(localcluster.Stock, "kubectl"))(t)
	plugin := must(localcluster.Binary(localcluster.Ours, "kubectl-hpa"))(t)
	if command[0] == "kubectl" {
		command[0] = kubectl
	}
	path = append(path, filepath.Dir(kubectl), filepath.Dir(plugin), os.Getenv("PATH"))
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Env = []string{"PATH=" + strings.Join(path, string(os.PathListSeparator)), "KUBECONFIG=" + shared.Kubeconfig, "HOME=" + t.TempDir()}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		clustertest.Must(t, err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func kubectlHPA(t testing.TB, args ...string) result {
	t.Helper()
	return run(t, nil, append([]string{"kubectl", "hpa"}, args...)...)
}

func decode[T any](t *testing.T, r result) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		t.Fatalf("%v in %+v", err, r)
	}
	return value
}

func findings(t *testing.T, args ...string) []assess.Finding {
	t.Helper()
	r := kubectlHPA(t, append([]string{"check", "-o", "json"}, args...)...)
	found := decode[check.Report](t, r).Findings
	if want := min(len(found), 1); r.exit != want || r.stderr != "" {
		t.Errorf("want exit code %d and no errors, got %+v", want, r)
	}
	return found
}

// matches returns what is wrong with a text. A part that starts with ! must not be in it.
func matches(text string, parts ...string) error {
	for _, part := range parts {
		if part, unwanted := strings.CutPrefix(part, "!"); strings.Contains(text, part) == unwanted {
			return fmt.Errorf("%q should be there: %t, in:\n%s", part, !unwanted, text)
		}
	}
	return nil
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	if err := matches(text, parts...); err != nil {
		t.Error(err)
	}
}
