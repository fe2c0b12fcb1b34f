package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

func TestFailedPartIsNamedWithTheEndOfItsLog(t *testing.T) {
	l := startLocalUp(t, "--apiserver-flag=--no-such-flag")
	if code := l.awaitExit(t); code != 1 {
		t.Errorf("got exit code %d, want 1", code)
	}
	l.awaitOutput(t, `(?s)kube-apiserver failed to start.*unknown flag: --no-such-flag`)
	l.expectNothingLeft(t)
}

func TestCtrlCDuringStartLeavesNothing(t *testing.T) {
	l := startLocalUp(t)
	l.awaitOutput(t, "Starting kube-apiserver")
	l.pressCtrlC(t)
	l.expectNothingLeft(t)
}

func TestServersDieWithAKilledLocalUp(t *testing.T) {
	l := startLocalUp(t)
	l.awaitOutput(t, "Starting kube-apiserver")
	if _, found := l.processes(t)["etcd"]; !found {
		t.Fatal("etcd is not running")
	}
	clustertest.Must(t, l.cmd.Process.Kill())
	clustertest.Eventually(t, func() error {
		if left := l.processes(t); len(left) > 0 {
			return fmt.Errorf("still running: %v", left)
		}
		return nil
	})
}

// kubeadm and client libraries parse a version with ParseSemantic, and compare it without its
// build metadata.
func TestVersionNamesBothReleases(t *testing.T) {
	root := install(t)
	release := strings.TrimSpace(run(t, "go", "list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes"))
	for binary, args := range map[string][]string{
		"kube-apiserver":          {"--version"},
		"kube-controller-manager": {"--version"},
		"local-up":                {"--version"},
		"kubectl":                 {"version", "--client"},
	} {
		output := run(t, filepath.Join(root, "bin", binary), args...)
		got, err := version.ParseSemantic(regexp.MustCompile(`v\d\S+`).FindString(output))
		if err != nil || !got.EqualTo(version.MustParseSemantic(release)) || !regexp.MustCompile(`^hpa\.\d+$`).MatchString(got.BuildMetadata()) {
			t.Errorf("%s printed %q, want %s+hpa.N (%v)", binary, output, release, err)
		}
	}
}
