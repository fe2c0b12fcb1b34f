package controller

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

func TestDescribeAndWhyTellLastNight(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	annotate := func(pairs ...string) {
		s.kubectl(append([]string{"annotate", "--overwrite", kind.shortName, "web"}, pairs...)...)
	}
	expectStatus := func(path, want string) {
		s.Helper()
		s.expectOutput("<"+want+">", "get", kind.shortName, "web", "--output=jsonpath=<{.status."+path+"}>")
	}
	s.onQueue(1, "3")
	expectStatus("recentRescales[*].to", "3")

	annotate("kube-hpa.io/paused=true")
	expectStatus("recentInterventions[*].type", "Paused")
	s.kubectl("scale", "deployment", "web", "--replicas=8")
	expectStatus("recentInterventions[*].type", "ScaledByOther Paused")
	annotate("kube-hpa.io/paused-")
	expectStatus("recentRescales[*].to", "3 3")

	s.patch("web", `{"spec":{"metrics":[{"type":"External","external":{"metric":{"name":"lag"},"target":{"type":"AverageValue","averageValue":"1"}}}]}}`)
	annotate("kube-hpa.io/fallback-replicas=6", "kube-hpa.io/fallback-after-seconds=0")
	expectStatus("recentRescales[*].to", "6 3 3")
	for _, rescales := range []string{"6 6 3 3", "6 6 6 3 3"} {
		s.kubectl("scale", "deployment", "web", "--replicas=2")
		expectStatus("recentRescales[*].to", rescales)
	}
	expectStatus("recentInterventions[*]['type', 'count']", "ScaledByOther Resumed ScaledByOther Paused 2")

	why := exec.CommandContext(t.Context(), must(localcluster.Binary(localcluster.Ours, "kubectl-hpa"))(s), "why", kind.shortName+"/web", "--namespace="+s.name)
	why.Env = []string{"KUBECONFIG=" + s.Kubeconfig, "HOME=" + t.TempDir()}
	for command, text := range map[string]string{"describe": s.kubectl("describe", kind.shortName, "web"), "why": string(must(why.Output())(s))} {
		// Entries of one second may come in either order, so each is looked for alone.
		for _, entry := range []string{
			`1 +3 +MetricRecommendation +queue`, `3 +3 +Paused .* a pause began`, `3 +8 +ScaledByOther .* someone else set the count\n`,
			`8 +8 +Resumed .* the pause ended`, `8 +3 +MetricRecommendation`, `3 +6 +Fallback .* lag was invalid: \w+`, `6 +2 +ScaledByOther .* 2 times since`,
		} {
			if !regexp.MustCompile(`\n  \d{4}-\S+ \S+ \S+ +` + entry).MatchString(text) {
				t.Errorf("%s lacks the entry %q:\n%s", command, entry, text)
			}
		}
	}
}
