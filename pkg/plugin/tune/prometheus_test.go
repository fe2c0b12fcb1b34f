package tune

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

func TestALoadThatJumpsIsTunedAsItIs(t *testing.T) {
	const length, scrape = 8 * time.Hour, 30 * time.Second
	jumping := func(at time.Duration) float64 {
		if at%(30*time.Minute) >= 28*time.Minute {
			return 40
		}
		return 20
	}
	var samples strings.Builder
	start, used := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC), 1000.0
	// A rate is of the minute before its time.
	for at := -5 * time.Minute; at <= length+time.Minute; at += scrape {
		fmt.Fprintf(&samples, "container_cpu_usage_seconds_total{namespace=\"default\",pod=\"web-7d9f8b6c5d-x2k4p\",container=\"app\"} %g %d\n", used, start.Add(at-time.Minute).Unix())
		used += jumping(at) * scrape.Seconds()
	}
	server := clustertest.StartPrometheus(t, localcluster.PrometheusOptions{OpenMetrics: samples.String() + "# EOF\n"})

	manifest, flags := hpa("", "", cpu(30)), []string{"--least=cost", "-o=yaml"}
	want, _, err := execute(t, NewCommand, manifest, loadOf(length, time.Minute, jumping), flags...)
	if err != nil || strings.Contains(want, "averageUtilization: 30") {
		t.Fatalf("the true load must change the target, got %v and:\n%s", err, want)
	}
	var got, notes bytes.Buffer
	cmd := NewCommand(genericclioptions.NewConfigFlags(false))
	cmd.SetArgs(append(flags, "-f=-", "--requests=cpu=1", "--startup=2m", "--prometheus-url", server.URL(), "--since=8h", "--until=2026-03-02T08:00:00Z"))
	cmd.SetIn(strings.NewReader(manifest))
	cmd.SetOut(&got)
	cmd.SetErr(&notes)
	if err := cmd.ExecuteContext(t.Context()); err != nil || got.String() != want {
		t.Errorf("want:\n%s\ngot %v and:\n%s%s", want, err, &got, &notes)
	}
}

func TestAScaledObjectIsTunedAsItsHPA(t *testing.T) {
	r := tune(t, `{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, metadata: {name: jobs}, spec: {scaleTargetRef: {name: web}, maxReplicaCount: 500,
  triggers: [{type: prometheus, metadata: {threshold: "40", query: sum(queue)}}]}}`, waves, "--column=1=queue", "--capacity=s0-prometheus=100", "--least=cost")
	if !r.changes("averageValue") || !r.notes("ScaledObject jobs owns") || r.HPA.GetName() != "keda-hpa-jobs" {
		t.Errorf("got %v and %q", r.HPA, r.Notes)
	}
}
