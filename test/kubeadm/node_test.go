//go:build kubeadm

package kubeadm

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

type step struct {
	name string
	run  func(*testing.T)
}

// runSteps ends the test at the first step that fails. Each test needs a new node.
func runSteps(t *testing.T, steps []step) {
	if os.Getenv("NODE") == "" {
		t.Fatal("NODE names no container: run make test-kubeadm")
	}
	for _, s := range steps {
		if !t.Run(s.name, s.run) {
			logNode(t)
			t.FailNow()
		}
	}
}

func startCluster(t *testing.T) {
	onNode(t, "/node/init.sh")
	awaitOutput(t, "kubectl top node", "node")
}

// output returns a command's standard output. An error holds all that it printed.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd.Args[len(cmd.Args)-1], err, stdout, &stderr)
	}
	return string(stdout), err
}

// onHost runs a script in the root of the checkout.
func onHost(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir = "../.."
	stdout, err := output(cmd)
	clustertest.Must(t, err)
	return stdout
}

// tryOnNode runs a script beside the release's files, on the node that with-node.sh started.
func tryOnNode(script string) (string, error) {
	return output(exec.Command("docker", "exec", "--workdir", "/output/release", os.Getenv("NODE"),
		"timeout", "10m", "bash", "-euo", "pipefail", "-c", script))
}

func onNode(t *testing.T, script string) string {
	t.Helper()
	stdout, err := tryOnNode(script)
	clustertest.Must(t, err)
	return stdout
}

// decode reads the JSON that a script prints on the node.
func decode[T any](script string) (T, error) {
	var value T
	stdout, err := tryOnNode(script)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal([]byte(stdout), &value)
	return value, err
}

// eventually is clustertest.Eventually at the pace of a node, where each check starts processes.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	const timeout = 5 * time.Minute
	deadline := time.Now().Add(timeout)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("still failing after %v: %v", timeout, err)
		}
		time.Sleep(2 * time.Second)
	}
}

// awaitOutput runs a script on the node until it prints every one of the texts, however it spaces its words.
func awaitOutput(t *testing.T, script string, texts ...string) {
	t.Helper()
	eventually(t, func() error {
		stdout, err := tryOnNode(script)
		if err != nil {
			return err
		}
		for _, text := range texts {
			if !strings.Contains(strings.Join(strings.Fields(stdout), " "), text) {
				return fmt.Errorf("%s does not print %q:\n%s", script, text, stdout)
			}
		}
		return nil
	})
}

func logNode(t *testing.T) {
	state, _ := tryOnNode(`exec 2>&1; set +e
		kubectl get pods -A; kubectl describe hpa; kubectl describe khpa; kubectl top pods
		tail -n 20 /var/log/{containerd,kubelet}.log /var/log/pods/kube-*/*/*.log`)
	boot, _ := exec.Command("docker", "logs", os.Getenv("NODE")).CombinedOutput()
	t.Logf("The node:\n%s%s", boot, state)
}
