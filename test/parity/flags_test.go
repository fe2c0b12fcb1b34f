// Package parity_test runs stock's binaries beside ours, and fails on any difference but our additions.
package parity_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// helpLines has a line for each flag, with its type, description and default, and for each feature gate.
func helpLines(t *testing.T, build localcluster.Build, name string) []string {
	t.Helper()
	binary, err := localcluster.Binary(build, name)
	clustertest.Must(t, err)
	help, err := exec.CommandContext(t.Context(), binary, "--help").Output()
	clustertest.Must(t, err)
	_, usage, _ := strings.Cut(string(help), "Usage:")
	var lines []string
	for line := range strings.Lines(usage) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func TestFlags(t *testing.T) {
	gates := []string{
		"kube:HPAConfigurableSyncPeriod=true|false (ALPHA - default=false)",
		"kube:HPASelectionStrategy=true|false (ALPHA - default=false)",
		"kube:HPAStatusDecisionTrace=true|false (ALPHA - default=false)",
	}
	for binary, additions := range map[string][]string{
		"kube-apiserver": gates,
		"kube-controller-manager": append(gates, "--horizontal-pod-autoscaler-metrics-qps ", "--horizontal-pod-autoscaler-read-pods ",
			"--prometheus-url ", "--prometheus-config-file ", "--prometheus-trusted-namespaces "),
	} {
		t.Run(binary, func(t *testing.T) {
			ours := helpLines(t, localcluster.Ours, binary)
			for _, addition := range additions {
				i := slices.IndexFunc(ours, func(line string) bool { return strings.HasPrefix(line, addition) })
				if i < 0 {
					t.Fatalf("--help lacks %q", addition)
				}
				ours = slices.Delete(ours, i, i+1)
			}
			apitest.Equal(t, "--help without our additions", helpLines(t, localcluster.Stock, binary), ours)
		})
	}
}
