// Package e2e uses local-up as a new user does: as an unprivileged process, through its output
// and kubectl alone.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

var archive = flag.String("archive", "", "a release archive to test in place of the checkout's binaries")

const nobody = 65534

// localUp is a local-up process, run from a copy outside the checkout.
type localUp struct {
	cmd *exec.Cmd
	// root holds bin/, tools/ and examples/, and home is both HOME and TMPDIR.
	root, home string
	outputPath string
	exited     chan struct{}
}

func startLocalUp(t *testing.T, flags ...string) *localUp {
	t.Helper()
	return startLocalUpAt(t, install(t), flags...)
}

func startLocalUpAt(t *testing.T, root string, flags ...string) *localUp {
	t.Helper()
	l := &localUp{root: root, home: publicDir(t), outputPath: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	output, err := os.Create(l.outputPath)
	clustertest.Must(t, err)
	l.cmd = exec.Command(filepath.Join(l.root, "bin", "local-up"), flags...)
	l.cmd.Dir, l.cmd.Env = l.home, []string{"HOME=" + l.home, "TMPDIR=" + l.home}
	l.cmd.Stdout, l.cmd.Stderr = output, output
	l.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		l.cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		clustertest.Must(t, os.Chown(l.home, nobody, nobody))
	}
	clustertest.Must(t, l.cmd.Start())
	clustertest.Must(t, output.Close())
	go func() {
		_ = l.cmd.Wait()
		close(l.exited)
	}()
	t.Cleanup(func() {
		_ = l.cmd.Process.Kill()
		<-l.exited
		if t.Failed() {
			t.Logf("local-up printed:\n%s", l.output(t))
		}
	})
	return l
}

func install(t *testing.T) string {
	t.Helper()
	root := publicDir(t)
	if *archive != "" {
		run(t, "tar", "-xzf", *archive, "-C", root, "--strip-components=1")
		return root
	}
	binary, err := localcluster.Binary(localcluster.Ours, "local-up")
	clustertest.Must(t, err)
	bin := filepath.Dir(binary)
	tools := filepath.Join(bin, "..", "tools")
	run(t, "cp", "-RL", bin, filepath.Join("..", "..", "examples"), root)
	run(t, "install", "-D", "-t", filepath.Join(root, "tools"), filepath.Join(tools, "etcd"), filepath.Join(tools, "metrics-server"))
	run(t, "chmod", "-R", "a+rX", root)
	return root
}

// publicDir is a temporary directory that another user can enter, unlike t.TempDir.
func publicDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "kube-hpa-e2e-")
	clustertest.Must(t, err)
	t.Cleanup(func() { clustertest.Must(t, os.RemoveAll(dir)) })
	clustertest.Must(t, os.Chmod(dir, 0o755))
	return dir
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, output)
	}
	return string(output)
}

func (l *localUp) output(t *testing.T) string {
	t.Helper()
	output, err := os.ReadFile(l.outputPath)
	clustertest.Must(t, err)
	return string(output)
}

func (l *localUp) running() bool {
	select {
	case <-l.exited:
		return false
	default:
		return true
	}
}

// awaitOutput returns the submatches of a pattern once local-up has printed it.
func (l *localUp) awaitOutput(t *testing.T, pattern string) (match []string) {
	t.Helper()
	clustertest.Eventually(t, func() error {
		running := l.running()
		if match = regexp.MustCompile(pattern).FindStringSubmatch(l.output(t)); match != nil {
			return nil
		}
		if !running {
			t.Fatalf("local-up exited without printing %q", pattern)
		}
		return fmt.Errorf("local-up has not printed %q", pattern)
	})
	return match
}

func (l *localUp) awaitExit(t *testing.T) int {
	t.Helper()
	clustertest.Eventually(t, func() error {
		if l.running() {
			return fmt.Errorf("local-up still runs as %d", l.cmd.Process.Pid)
		}
		return nil
	})
	return l.cmd.ProcessState.ExitCode()
}

// pressCtrlC signals the process group, as a terminal does.
func (l *localUp) pressCtrlC(t *testing.T) {
	t.Helper()
	clustertest.Must(t, syscall.Kill(-l.cmd.Process.Pid, syscall.SIGINT))
	if code := l.awaitExit(t); code != 0 {
		t.Errorf("Ctrl-C gave exit code %d", code)
	}
}

func (l *localUp) expectNothingLeft(t *testing.T) {
	t.Helper()
	if left := l.processes(t); len(left) > 0 {
		t.Errorf("processes were left behind: %v", left)
	}
	if left, err := os.ReadDir(l.home); err != nil || len(left) > 0 {
		t.Errorf("files were left behind: %v (%v)", left, err)
	}
}
