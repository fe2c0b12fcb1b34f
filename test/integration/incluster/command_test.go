package incluster

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

func run(t *testing.T, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), must(localcluster.Binary(localcluster.Ours, program))(t), args...)
	cmd.Env = []string{}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

var flagHelp = regexp.MustCompile(`(?m)^ +(?:-\w, )?--([\w-]+).*?(\(default [^(]*\))?$`)

// defaults returns the default of each flag, as --help shows it.
func defaults(t *testing.T, program string) map[string]string {
	found := map[string]string{}
	for _, match := range flagHelp.FindAllStringSubmatch(must(run(t, program, "--help"))(t), -1) {
		found[match[1]] = match[2]
	}
	return found
}

func TestFlagsAreTheManagers(t *testing.T) {
	t.Parallel()
	manager, controller := defaults(t, "kube-controller-manager"), defaults(t, "kube-hpa-controller")
	ownDefault := regexp.MustCompile(`^(leader-elect-resource-name|authentication-skip-lookup|horizontal-pod-autoscaler-read-pods)`)
	delete(controller, "webhook-port")
	for name, got := range controller {
		if want, found := manager[name]; !found || got != want && !ownDefault.MatchString(name) {
			t.Errorf("--%s has %q; the manager has the flag: %t, with %q", name, got, found, want)
		}
	}
	needed := regexp.MustCompile(`horizontal-pod-autoscaler|^(kubeconfig|kube-api-qps|leader-elect|secure-port|bind-address|authorization-always-allow-paths)$`)
	for name := range manager {
		if _, found := controller[name]; !found && needed.MatchString(name) {
			t.Errorf("--%s is missing", name)
		}
	}
	if controller["kube-api-qps"] == "" {
		t.Errorf("no default was read from the help: %v", controller)
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{
		"--horizontal-pod-autoscaler-sync-period=0":      "sync-period must be greater than 0",
		"--horizontal-pod-autoscaler-metrics-qps=0":      "metrics-qps must be greater than 0",
		"--concurrent-horizontal-pod-autoscaler-syncs=0": "syncs must be greater than 0",
		"--leader-elect-renew-deadline=1m":               "leaseDuration",
		"--kubeconfig=":                                  "needs --kubeconfig",
	} {
		output, err := run(t, "kube-hpa-controller", "--kubeconfig="+shared.Kubeconfig, "--secure-port=0", flag)
		if err == nil || !strings.Contains(output, want) {
			t.Errorf("%s: want an error with %q, got %v:\n%s", flag, want, err, output)
		}
	}
}

func TestOnlyHealthIsOpenToAll(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.kubectl("create", "serviceaccount", "scraper")
	s.kubectl("create", "clusterrolebinding", s.name, "--clusterrole=system:monitoring", "--serviceaccount="+s.name+":scraper")
	token := strings.TrimSpace(s.kubectl("create", "token", "scraper"))
	for _, c := range []struct {
		path, token string
		want        int
	}{
		{"/healthz", "", http.StatusOK}, {"/livez", "", http.StatusOK}, {"/readyz", "", http.StatusOK},
		{"/metrics", "", http.StatusForbidden}, {"/metrics", token, http.StatusOK}, {"/debug/pprof/heap", token, http.StatusForbidden},
	} {
		config := rest.AnonymousClientConfig(s.Config)
		config.BearerToken = c.token
		client := must(rest.HTTPClientFor(config))(t)
		// The binding takes a moment, and the controller remembers a refusal.
		clustertest.Eventually(t, func() error {
			response := must(client.Get(s.Controller.URL() + c.path))(t)
			clustertest.Must(t, response.Body.Close())
			if response.StatusCode != c.want {
				return fmt.Errorf("%s with a token of %d bytes: %s, want %d", c.path, len(c.token), response.Status, c.want)
			}
			return nil
		})
	}
}

func leads(t *testing.T, m *localcluster.Manager) bool {
	return strings.Contains(string(must(m.Get(t.Context(), "/metrics"))(t)), "horizontal_pod_autoscaler_controller_decisions_total")
}

func TestStandbyTakesOver(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, controlPlane())
	clustertest.Must(t, c.InstallChart(t.Context()))
	start := func(lease, deadline string) *localcluster.Manager {
		return clustertest.StartController(t, c, localcluster.ControllerOptions{Flags: []string{
			quickPeriod, "--leader-elect-lease-duration=" + lease, "--leader-elect-renew-deadline=" + deadline, "--leader-elect-retry-period=1s",
		}})
	}
	s := newSpace(t, c)
	s.web(1, "2")
	s.apply(onQueue(custom, atOnce))
	first := start("1h", "10m")
	s.expect(replicas, "<2>")
	// This one must outlast any stall of the machine, until it is frozen.
	second := start("21s", "20s")
	s.setQueue("3")
	s.expect(replicas, "<3>")
	if !leads(t, first) || leads(t, second) {
		t.Fatal("the first is not the only one that decides")
	}

	t.Log("A leader that is stopped gives up its lease, which would last an hour.")
	clustertest.Must(t, first.Stop())
	s.setQueue("4")
	s.expect(replicas, "<4>")

	t.Log("One that was frozen past its lease exits, and leaves the lease to the next.")
	third := start("1h", "10m")
	clustertest.Must(t, second.Pause())
	s.setQueue("5")
	s.expect(replicas, "<5>")
	holder := []string{"get", "lease", "kube-hpa-controller", "--output=jsonpath={.spec.holderIdentity} {.spec.leaseTransitions}"}
	own := space{t, c, "kube-hpa"}
	before := own.kubectl(holder...)
	clustertest.Must(t, second.Resume())
	clustertest.Eventually(t, func() error {
		if !strings.Contains(second.Log(), "the leader lease was lost") {
			return fmt.Errorf("the old leader goes on:\n%s", second.LogTail())
		}
		return nil
	})
	if after := own.kubectl(holder...); after != before || !leads(t, third) {
		t.Errorf("the lease went from %s to %s", before, after)
	}
}
