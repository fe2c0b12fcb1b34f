package e2e

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// user runs the installed kubectl with the kubeconfig that local-up printed.
type user struct{ binary, kubeconfig, cacheDir string }

func (l *localUp) newUser(t *testing.T) user {
	t.Helper()
	return user{binary: filepath.Join(l.root, "bin", "kubectl"), kubeconfig: l.awaitOutput(t, `export KUBECONFIG='(.*)'`)[1], cacheDir: t.TempDir()}
}

func (u user) commandLine(command string, more ...string) []string {
	return slices.Concat([]string{"--kubeconfig", u.kubeconfig, "--cache-dir", u.cacheDir}, strings.Fields(command), more)
}

func (u user) kubectl(t *testing.T, command string, more ...string) {
	t.Helper()
	run(t, u.binary, u.commandLine(command, more...)...)
}

// sees waits until a command succeeds and its output matches a pattern.
func (u user) sees(t *testing.T, command, pattern string) {
	t.Helper()
	clustertest.Eventually(t, func() error {
		output, err := exec.CommandContext(t.Context(), u.binary, u.commandLine(command)...).CombinedOutput()
		if err != nil || !regexp.MustCompile(pattern).Match(output) {
			time.Sleep(time.Second) // each kubectl costs CPU
			return fmt.Errorf("kubectl %s does not match %q:\n%s", command, pattern, output)
		}
		return nil
	})
}

func (u user) selectByLabel(t *testing.T, hpa string) {
	t.Helper()
	u.kubectl(t, "patch hpa "+hpa, "-p", `{"spec": {"selectionStrategy": "LabelSelector"}}`)
}

func TestLocalUp(t *testing.T) {
	l := startLocalUp(t, "--manager-flag=--horizontal-pod-autoscaler-sync-period=2s")
	u := l.newUser(t)
	u.kubectl(t, "annotate namespace default external.kube-hpa.test/queue=40")
	u.kubectl(t, "apply -f", filepath.Join(l.root, "examples"))
	u.sees(t, "get statefulset cache", `3/3`)
	u.kubectl(t, "annotate --overwrite pod cache-2 load.kube-hpa.test/memory=102Mi")
	u.kubectl(t, "apply -f", filepath.Join("testdata", "single.yaml"))

	t.Run("a stranger without a request does not stop scaling", func(t *testing.T) {
		u.sees(t, "get hpa workload -o wide", `cpu: 50%/50% +1 +10 +4 .* OwnerReferences .* WithinTolerance`)
		u.sees(t, "get deployment workload other", `workload +4/4.*\nother +1/1`)
		u.selectByLabel(t, "workload")
		u.sees(t, "get hpa workload -o jsonpath={.status.lastScaleDecision.metrics[0].reason}", `^MissingRequest$`)
	})
	t.Run("a busy neighbor does not scale an idle frontend", func(t *testing.T) {
		u.sees(t, "top pods -l app=shop", `backend-\S+ +1200m.*\nfrontend-\S+ +2m.*\nfrontend-\S+ +2m`)
		u.sees(t, "get hpa frontend", `cpu: 1%/80% +2 +10 +2 `)
		u.selectByLabel(t, "frontend")
		u.sees(t, "get deployment frontend", `5/5`)
	})
	t.Run("a Job with the same labels does not scale a Deployment", func(t *testing.T) {
		u.sees(t, "top pods -l app=reports", `reports-export-\S+ +1000m`)
		u.sees(t, "get hpa reports", `cpu: 0%/50% +1 +5 +1 `)
		u.selectByLabel(t, "reports")
		u.sees(t, "get deployment reports", `5/5`)
	})
	t.Run("memory is in binary units", func(t *testing.T) {
		u.sees(t, "get hpa single", `memory: 69748Ki/1Gi`)
		u.sees(t, "get hpa cache", `memory: 103083Ki/1Gi`)
	})
	t.Run("an external metric follows its annotation", func(t *testing.T) {
		u.sees(t, "get deployment worker", `4/4`)
		u.sees(t, "describe hpa worker", `queue`)
	})
	t.Run("every part listens on loopback alone", func(t *testing.T) {
		processes := l.processes(t)
		for _, name := range []string{"local-up", "kube-apiserver", "kube-controller-manager", "metrics-server"} {
			addresses := listenAddresses(t, processes[name])
			if len(addresses) == 0 || slices.ContainsFunc(addresses, func(ip net.IP) bool { return !ip.IsLoopback() }) {
				t.Errorf("%s listens on %v", name, addresses)
			}
		}
	})
	t.Run("etcd has no port, and no other user can reach its socket", func(t *testing.T) {
		if addresses := listenAddresses(t, l.processes(t)["etcd"]); len(addresses) > 0 {
			t.Errorf("etcd listens on %v", addresses)
		}
		dir := filepath.Dir(u.kubeconfig)
		if got := run(t, "stat", "--format=%A", dir, filepath.Join(dir, "etcd.sock")); !strings.HasPrefix(got, "drwx------\ns") {
			t.Errorf("the directory and the socket have the modes:\n%s", got)
		}
	})
	t.Run("the printed command scrapes the manager", func(t *testing.T) {
		u.sees(t, l.awaitOutput(t, `kubectl (--server=.* /metrics)`)[1], `\nhorizontal_pod_autoscaler_controller_decisions_total`)
	})
	t.Run("Ctrl-C leaves nothing behind", func(t *testing.T) {
		l.pressCtrlC(t)
		l.expectNothingLeft(t)
	})
}
