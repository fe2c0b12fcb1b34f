package plugin

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestKubectlCompletesThroughALink(t *testing.T) {
	s, dir := newSpace(t), t.TempDir()
	s.autoscale(fixture.CPU(50))
	clustertest.Must(t, os.Symlink(must(localcluster.Binary(localcluster.Ours, "kubectl-hpa"))(t), filepath.Join(dir, "kubectl_complete-hpa")))
	for want, typed := range map[string][]string{
		"why\t":       {"w"},
		"web\n":       {"why", "-n", s.name, ""},
		"json\n":      {"check", "-o", ""},
		s.name + "\n": {"check", "-n", ""},
	} {
		wantText(t, run(t, []string{dir}, append([]string{"kubectl", "__complete", "hpa"}, typed...)...).stdout, want)
	}
}
