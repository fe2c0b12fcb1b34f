package controller

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

var update = flag.Bool("update", false, "write the golden files")

// changing matches what differs between runs.
var changing = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?m)^(Namespace|CreationTimestamp):.*\n`), ""},
	// Older API servers name the subresource.
	{regexp.MustCompile(`deployments/scale\.apps`), "deployments.apps"},
	{regexp.MustCompile(`pods "web-\w+-\w+"`), `pods "POD"`},
	{regexp.MustCompile(`\(\w+ ago\)`), "(AGE ago)"},
	{regexp.MustCompile(`another \w+ \(until [^)]*\)`), "another TIME (until CLOCK)"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [+-]\d{4}`), "YYYY-MM-DD hh:mm:ss +ZONE"},
}

// rescalesTable depends on how soon the caches see the pods, except where a policy allows just one step.
var rescalesTable = regexp.MustCompile(`(?m)^Recent rescales:\n(  .*\n)+`)

// Beside stock, the message of AbleToScale is a signature and the sentence that the description has anyway.
var (
	ableMessage   = regexp.MustCompile(`(?m)^(  AbleToScale +\w+ +\w+ +).*$`)
	signedMessage = regexp.MustCompile(`(?m)^(  AbleToScale +\w+ +\w+ +)kube-hpa: .*$`)
)

// golden waits until our kubectl describes the HPA "web" as the file has it.
func (s space) golden(name string) {
	s.Helper()
	path := filepath.Join("testdata", name+".txt")
	describe := func() string {
		text := s.kubectl("describe", kind.shortName, "web", "--show-events=false")
		for _, c := range changing {
			text = c.pattern.ReplaceAllString(text, c.with)
		}
		if kind.labelled {
			text = signedMessage.ReplaceAllString(text, "${1}SIGNED")
		}
		if name != "policy-limited" {
			text = rescalesTable.ReplaceAllString(text, "")
		}
		return text
	}
	if *update {
		time.Sleep(3 * time.Second)
		clustertest.Must(s.T, os.WriteFile(path, []byte(describe()), 0o644))
	}
	want := string(must(os.ReadFile(path))(s))
	if kind.labelled {
		want = ableMessage.ReplaceAllString(want, "${1}SIGNED")
	}
	clustertest.Eventually(s.T, func() error {
		if diff := cmp.Diff(want, describe()); diff != "" {
			return fmt.Errorf("%s (-want +got):\n%s", path, diff)
		}
		return nil
	})
}

// web creates a Deployment whose ReplicaSet has that many ready pods.
func (s space) web(replicas int, used string) owner {
	s.Helper()
	target := s.deployment("web", int32(replicas), nil)
	s.pods("web", replicas, used, s.replicaSet("web", target))
	s.reportReplicas(replicas)
	return target
}

func (s space) reportReplicas(count int) {
	s.Helper()
	s.kubectl("patch", "deployment", "web", "--subresource=status", "--patch", fmt.Sprintf(`{"status":{"replicas":%d}}`, count))
}

func plain(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.Behavior, spec.SelectionStrategy = nil, nil }

func (s space) dropLoad(pods int) {
	for i := range pods {
		s.Adapter.SetUsage(s.name, fmt.Sprint("web-", i), "app", cpu("12m"))
	}
}

func TestDescribeNamesTheCause(t *testing.T) {
	for name, arrange := range map[string]func(space){
		"load-dropped": func(s space) {
			target := s.web(8, "50m")
			s.autoscaleWith(target, plain, fixture.CPU(50))
			expect(s, "web", reason, hpav2.ReasonWithinTolerance)
			s.dropLoad(8)
			hold := expect(s, "web", reason, hpav2.ReasonStabilized).Constraints[0]
			if left := time.Until(hold.Until.Time); left > 5*time.Minute+time.Second || left < 5*time.Minute-clustertest.Timeout {
				s.Errorf("the hold ends in %s, want the rest of five minutes", left)
			}
		},
		"broken-metric": func(s space) {
			target := s.web(8, "12m")
			s.Adapter.SetExternal(s.name, "queue", resource.MustParse("300"))
			s.autoscaleWith(target, plain, fixture.CPU(50), fixture.External("queue", fixture.Average("100")), fixture.Pods("rps", "10"))
		},
		"rollout": func(s space) {
			target := s.web(4, "80m")
			s.pods("new", 3, "", s.replicaSet("new", target), func(pod *corev1.Pod) { pod.Status = corev1.PodStatus{Phase: corev1.PodPending} })
			s.reportReplicas(7)
			s.autoscaleWith(target, plain, fixture.CPU(50))
		},
		"stranger-without-request": func(s space) {
			// The stranger comes first, so that no cache has the target's pods without it.
			s.pod("debug", "10m", nil, func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = nil })
			target := s.web(2, "80m")
			s.autoscaleWith(target, plain, fixture.CPU(50))
		},
		"target-deleted": func(s space) {
			target := s.web(2, "")
			s.autoscaleWith(target, plain, fixture.CPU(50))
			s.event("FailedGetResourceMetric")
			s.kubectl("delete", "deployment", "web")
			s.event("FailedGetScale")
		},
		"policy-limited": func(s space) {
			target := s.web(4, "25m")
			s.pod("job", "900m", nil)
			s.Adapter.SetExternal(s.name, "queue", resource.MustParse("1200"))
			// The maximum holds the one rescale back until every cache has the pods.
			s.autoscaleWith(target, func(spec *hpav2.HorizontalPodAutoscalerSpec) {
				spec.Behavior.ScaleUp, spec.MaxReplicas = fixture.Rules(0, fixture.PodsPer(4, 600)), 4
			}, fixture.CPU(50), fixture.External("queue", fixture.Average("100")))
			expect(s, "web", owned, census{Owned: 4, NotOwned: 1})
			expect(s, "web", proposals, "2 12")
			s.patch("web", `{"spec":{"maxReplicas":50,"behavior":{"syncPeriodSeconds":3600}}}`)
			want := "old size: 4; external metric queue asks for 12 replicas; the scale-up policy allows 8; value: 300; target: 100"
			if message := s.event("SuccessfulRescale")[0].Message; !strings.HasPrefix(message, "New size: 8; reason: ") || !strings.HasSuffix(message, want) {
				s.Errorf("the event says %q", message)
			}
			s.patch("web", `{"spec":{"maxReplicas":40}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t, shared)
			arrange(s)
			s.golden(name)
		})
	}
}

func TestDescribeAfterARestart(t *testing.T) {
	t.Parallel()
	s := newSpace(t, clustertest.Start(t, kind.cluster(quick)))
	target := s.web(8, "12m")
	s.autoscaleWith(target, plain, fixture.CPU(50))
	expect(s, "web", reason, hpav2.ReasonStabilized)
	clustertest.Must(t, s.controller().Restart(t.Context()))
	s.golden("restarted")

	s.Manager.Kill()
	s.controller().Kill()
	s.patch("web", `{"spec":{"maxReplicas":40}}`)
	hpa := must(s.hpas.Get(t.Context(), "web", metav1.GetOptions{}))(s)
	hpa.Status.LastScaleDecision.Constraints[0].Until = new(metav1.NewTime(time.Now().Add(-time.Hour)))
	hpa.Status.LastScaleDecision.Message = "red\x1b[31m\nEvents:"
	must(s.hpas.UpdateStatus(t.Context(), hpa, metav1.UpdateOptions{}))(s)
	text := s.kubectl("describe", kind.shortName, "web")
	for _, want := range []string{"made for generation 1; the spec is at generation 2", "its hold is long over", "red[31m Events:\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("the description lacks %q:\n%s", want, text)
		}
	}
}

func TestOurKubectlPrintsWhatStockDoesAgainstAStockServer(t *testing.T) {
	if kind.isCustom() {
		t.Skip("stock's controller does not serve this kind")
	}
	t.Parallel()
	c := clustertest.Start(t, localcluster.Options{
		APIServer: localcluster.APIServerOptions{Build: localcluster.Stock}, Metrics: localcluster.AdapterMetrics,
		Manager: &localcluster.ManagerOptions{Build: localcluster.Stock, Flags: managerFlags(quick)},
	})
	s := newSpace(t, c)
	target := s.web(2, "50m")
	s.autoscale(target, fixture.CPU(50))
	s.kubectl("wait", "hpa/web", "--for=condition=ScalingActive", fmt.Sprint("--timeout=", clustertest.Timeout))
	c.Manager.Kill()
	for _, command := range []string{"describe hpa", "describe hpa.v1.autoscaling/web", "describe deployment"} {
		args := append(strings.Fields(command), "--show-events=false")
		stock := must(c.APIServer.Kubectl(t.Context(), localcluster.Stock, "", append(args, "--namespace="+s.name)...))(s).Stdout
		if diff := cmp.Diff(stock, s.kubectl(args...)); diff != "" || stock == "" {
			t.Errorf("kubectl %s (-stock +ours):\n%s", command, diff)
		}
	}
}
