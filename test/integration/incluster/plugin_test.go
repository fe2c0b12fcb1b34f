package incluster

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// plugin runs kubectl hpa. What it printed tells of a failure.
func (s space) plugin(stdin string, args ...string) localcluster.Output {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), must(localcluster.Binary(localcluster.Ours, "kubectl-hpa"))(s.T), append(args, "--namespace="+s.name)...)
	var stdout, stderr strings.Builder
	cmd.Env = []string{"KUBECONFIG=" + s.Kubeconfig, "HOME=" + s.TempDir()}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		clustertest.Must(s.T, err)
	}
	return localcluster.Output{Stdout: stdout.String(), Stderr: stderr.String()}
}

// wantText takes a text after a ! as one that must be absent.
func wantText(t *testing.T, output localcluster.Output, texts ...string) {
	t.Helper()
	for _, text := range texts {
		text, absent := strings.CutPrefix(text, "!")
		if strings.Contains(output.Stdout+output.Stderr, text) == absent {
			t.Errorf("want %q to be absent: %t, in:\n%s%s", text, absent, output.Stdout, output.Stderr)
		}
	}
}

func TestPluginReadsBothKinds(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(3, "9")
	s.setOld("3")
	s.apply(manifest(native, "web", webTarget, upToFifty, perReplica("old", "1")))
	s.apply(onQueue(custom, atOnce))
	s.apply(manifest(custom, "bad", webTarget, upToFifty, perReplica("queue", `"1e-999999999"`)))
	s.expect(decision, "DryRun 9")
	s.expect(get("khpa/bad", "{.status.lastScaleDecision.reason}"), "InvalidSpec")
	s.expect(get("hpa/web", "{.status.conditions[*].reason}"), "ValidMetricFound")

	const dryRun = "a dry run while the native HPA web has the same target, and would scale to 9"
	wantText(t, s.plugin("", "why", "web"), "/web, for", "/web (khpa), for", dryRun, "the decision that the controller stored", "!Ambiguous")
	wantText(t, s.plugin("", "why", "khpa/web", "--fresh"), dryRun, "decided now", "!/web, for")
	wantText(t, s.plugin("", "why", "hpa/web"), "/web, for", "!khpa")
	wantText(t, s.plugin("", "why", strings.TrimSpace(s.kubectl("get", "khpa", "bad", "--output=name"))), "InvalidSpec", "too many digits")
	wantText(t, s.plugin("", "check"), "/bad (khpa): InvalidSpec", "edit khpa/bad", "/web (khpa): DryRun", "delete hpa/web", "in 3 HPAs", "!Ambiguous")
	wantText(t, s.plugin("", "top"), "\nbad (khpa) ", " InvalidSpec ", "\nweb (khpa) ", " DryRun ", "\nweb  ")

	t.Log("A user who may read only the native kind is told so.")
	s.grant("tenant", "autoscaling", "horizontalpodautoscalers")
	wantText(t, s.plugin("", "why", "web", "--as=tenant"), "/web, for", `autoscaling.kube-hpa.io "web" is forbidden`, "!(khpa)")
}

func TestPluginReadsManifestsOfBothKinds(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	both := onQueue(native) + "---\n" + onQueue(custom)
	wantText(t, s.plugin(both, "check", "--filename=-"), "/web (khpa): DryRun", "1 finding in 2 HPAs", "!replaced")
	twice := onQueue(custom) + "---\n" + manifest(custom, "other", webTarget, upToFifty)
	wantText(t, s.plugin(twice, "check", "--filename=-"), "/other (khpa): AmbiguousSelector")

	simulate := func(apiVersion string) localcluster.Output {
		const examples = "../../../examples/simulate/"
		return s.plugin(manifest(apiVersion, "web", webTarget, upToFifty), "simulate", "-f", "-", "-f", examples+"web.yaml", "--load", examples+"load.csv")
	}
	if got, want := simulate(custom), simulate(native); got != want || want.Stdout == "" {
		t.Errorf("the custom kind gives %+v, and the native one %+v", got, want)
	}
}

func TestConvertMovesALiveHPAOverAndBack(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(1, "3")
	must(s.try(onQueue(native, atOnce), "apply", "--filename=-"))(t)
	s.kubectl("label", "hpa", "web", "team=shop")
	s.apply(strings.Replace(manifest(native, "keda", "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}", upToFifty), "name: keda",
		"name: keda, ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: worker, uid: u}]", 1))
	s.expect(replicas, "<3>")
	stored := get("hpa/web", "{.metadata.labels} {.spec}")
	before := s.kubectl(stored...)

	over := s.plugin("", "convert")
	wantText(t, over, "apiVersion: "+custom, "team: shop", "keda: it is left out", "!name: keda", "!status", "!uid", "!last-applied")
	s.apply(over.Stdout)
	s.kubectl("delete", "hpa", "web")
	s.setQueue("5")
	s.expect(replicas, "<5>")

	s.kubectl("patch", "khpa", "web", "--type=merge", "--patch", `{"spec": {"selectionStrategy": "OwnerReferences", "behavior": {"syncPeriodSeconds": 5}}}`)
	back := s.plugin("", "convert", "--to=hpa", "web", "--output=json")
	wantText(t, back, `"kube-hpa.io/selection-strategy": "OwnerReferences"`, `"kube-hpa.io/sync-period-seconds": "5"`, "counts every pod", "ignores the period")
	s.apply(back.Stdout)
	if after := s.kubectl(stored...); after != before {
		t.Errorf("the native HPA was\n%s\nand is\n%s", before, after)
	}
	wantText(t, s.plugin("", "convert", "--to=hpa", "keda"), `there is no khpa "keda"`)
}

func TestConvertManifests(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	const service = "apiVersion: v1\nkind: Service\nmetadata:\n  name: front\n---\n"
	for name, c := range map[string]struct {
		input, to string
		want      []string
	}{
		"only the apiVersion changes": {service + manifest(native, "web", webTarget, upToFifty, "behavior: {scaleUp: {tolerance: 0.05}}"), "khpa",
			[]string{service + "apiVersion: " + custom, "tolerance: 0.05", "!minReplicas", "!policies", "!namespace"}},
		"v1":                  {manifest("autoscaling/v1", "web", webTarget, upToFifty, "targetCPUUtilizationPercentage: 60"), "khpa", []string{custom, "averageUtilization: 60", "!targetCPU"}},
		"converted already":   {onQueue(custom), "khpa", []string{custom, "name: queue"}},
		"a period alone":      {onQueue(custom, "behavior: {syncPeriodSeconds: 5}"), "hpa", []string{"apiVersion: " + native, `sync-period-seconds: "5"`, "!behavior"}},
		"an invalid manifest": {service + onQueue(native, "minReplicas: 51"), "khpa", []string{"error: ", "spec.maxReplicas", "!Service"}},
		"no input":            {"", "khpa", []string{"the input has no Kubernetes object"}},
		"an unknown kind":     {onQueue(native), "vpa", []string{"--to must be khpa or hpa"}},
	} {
		t.Run(name, func(t *testing.T) { wantText(t, s.plugin(c.input, "convert", "--filename=-", "--to="+c.to), c.want...) })
	}
}
