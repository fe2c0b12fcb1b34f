package plugin

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// running is a plugin whose output can be read while it runs.
type running struct {
	*exec.Cmd
	t    *testing.T
	file string
}

func startPlugin(t *testing.T, args ...string) running {
	return startProgram(t, must(localcluster.Binary(localcluster.Ours, "kubectl-hpa"))(t), args...)
}

// startOnTerminal uses script, of util-linux, for a terminal of 100 columns and 6 rows.
func startOnTerminal(t *testing.T, args ...string) running {
	plugin := cli.Command(append([]string{must(localcluster.Binary(localcluster.Ours, "kubectl-hpa"))(t)}, args...)...)
	return startProgram(t, "script", "--quiet", "--return", "--command", "stty cols 100 rows 6; exec "+plugin, os.DevNull)
}

func startProgram(t *testing.T, program string, args ...string) running {
	r := running{exec.CommandContext(t.Context(), program, args...), t, filepath.Join(t.TempDir(), "output")}
	output := must(os.Create(r.file))(t)
	r.Env = []string{"KUBECONFIG=" + shared.Kubeconfig, "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	r.Stdout, r.Stderr = output, output
	clustertest.Must(t, r.Start())
	t.Cleanup(func() {
		_ = r.Wait()
		_ = output.Close()
	})
	return r
}

func (r running) output() string {
	return words(result{stdout: string(must(os.ReadFile(r.file))(r.t))})
}

func (r running) awaitOutput(parts ...string) {
	r.t.Helper()
	clustertest.Eventually(r.t, func() error { return matches(r.output(), parts...) })
}

func (r running) end(wantExit int, parts ...string) {
	r.t.Helper()
	_ = r.Wait()
	if err := matches(r.output(), parts...); err != nil || r.ProcessState.ExitCode() != wantExit {
		r.t.Errorf("%v: want exit code %d, got %d: %v", r.Args, wantExit, r.ProcessState.ExitCode(), err)
	}
}

func TestAnAdapterThatNeverAnswers(t *testing.T) {
	const hung = 24
	s := newSpace(t)
	s.web(1, "50m")
	s.autoscale(fixture.CPU(50), named("first", "web"))
	for i := range hung {
		s.app = fmt.Sprint("hung-", i)
		s.deployment(s.app, 1, 1)
		s.pods(1, "50m")
		s.autoscale(fixture.External(s.app, fixture.Average("1")), named(s.app, s.app))
	}
	var ended atomic.Int32
	intercept(t, adapter.External, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		<-r.Context().Done()
		ended.Add(1)
	})
	explained, checked, listed := startPlugin(t, "why", "-A"), startOnTerminal(t, "check", "-A"), startPlugin(t, "top", "-A")

	explained.awaitOutput("/first, for")
	checked.awaitOutput("Checking HPAs", "(1/25)")
	if ended.Load() > 0 {
		t.Error("nothing was shown until a query had timed out")
	}
	const note = "the external metrics API does not answer within the 10s"
	explained.end(0, "/hung-23, for", note, "!Reading HPAs")
	checked.end(2, "No findings in 25 HPAs, as far as they could be read", note)
	listed.end(0, "hung-23 - 1 1 ", " Unknown ", "first cpu 50%/50%", note)
}

func TestWatch(t *testing.T) {
	s := newSpace(t)
	s.web(2, "")
	s.autoscale(s.queue("20", fixture.Average("10")), bounds(1, 2))
	var queries atomic.Int32
	intercept(t, adapter.External, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		queries.Add(1)
		next.ServeHTTP(w, r)
	})
	watch := func(args ...string) []string { return append(args, "-n", s.name, "--watch", "--interval=50ms") }
	explained, listed, streamed := startPlugin(t, watch("why", "web")...), startPlugin(t, watch("top")...), startPlugin(t, watch("top", "-o", "json")...)
	explained.awaitOutput("WithinTolerance")
	listed.awaitOutput("web queue 10/10 (avg) 1 2 2 OK")
	streamed.awaitOutput(`"states": []`)

	s.queue("80", fixture.Average("10"))
	explained.awaitOutput("MaxReplicas")
	listed.awaitOutput("web queue 40/10 (avg) 1 2 2 AtMaxReplicas")
	streamed.awaitOutput("AtMaxReplicas")

	t.Log("Looks that find no change print nothing.")
	enough := queries.Load() + 9
	clustertest.Eventually(t, func() error {
		if queries.Load() < enough {
			return errors.New("the watches have stopped looking")
		}
		return nil
	})
	for _, c := range []struct {
		running
		heading string
	}{{explained, "HPA: "}, {listed, "NAME "}, {streamed, `"items"`}} {
		if got := strings.Count(c.output(), c.heading); got != 2 {
			t.Errorf("%v printed %d times:\n%s", c.Args, got, c.output())
		}
	}

	t.Log("On a terminal, the worst rows stay in sight.")
	for i := range 9 {
		s.autoscale(fixture.CPU(50), named(fmt.Sprint("lost-", i), fmt.Sprint("lost-", i)))
	}
	startOnTerminal(t, watch("top")...).awaitOutput("\x1b[2J", "lost-0 ", "... and 8 more", "!web")
}
