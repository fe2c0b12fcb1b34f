package incluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/test/pastload"
)

func TestSimulateAndTuneTakeTheStoredHistory(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(1, "1")
	s.apply(onQueue(custom))
	s.apply(onQueue(native))
	wantText(t, s.plugin("", "simulate", "khpa/web"), "no load is stored for queue", "--prometheus URL", "look-ahead-seconds")

	hpa := must(must(customkind.NewClient(s.Config))(t).HorizontalPodAutoscalers(s.name).Get(t.Context(), "web", metav1.GetOptions{}))(t)
	loads := pastload.Of(hpa, 4*pastload.Day, pastload.DailyBurst(3500, 32_000, 3*time.Hour))
	histories := must(loadhistory.NewClient(s.Config))(t)
	stored := loadhistory.SubjectOf(hpa).Encode(loads)
	stored.ObjectMeta = must(histories.Save(t.Context(), stored))(t).ObjectMeta

	t.Log("Both kinds are compared on the load that one of them has.")
	both := s.plugin("", "simulate", "web")
	both.Stdout = strings.Join(strings.Fields(both.Stdout), " ")
	wantText(t, both, "HPA hpa/web khpa/web", "Read the load as 3d23h", "with a step of 1m;", "with a peak of 3", "First count 4 4", "!lacks a value")
	wantText(t, s.plugin("", "simulate", "khpa/web", "--output=json"), `"kind": "khpa"`)

	t.Log("What tune prints can be applied.")
	tuned := s.plugin("", "tune", "khpa/web", "--capacity=queue=1.2", "--startup=2m", "--output=yaml")
	wantText(t, tuned, "apiVersion: "+custom, "!status", "!resourceVersion", "!managedFields")
	must(s.try(tuned.Stdout, "apply", "--dry-run=server", "--filename=-"))(t)

	t.Log("A namespace is tuned from the same history. A dry run would count its target twice.")
	wantText(t, s.plugin("", "tune", "--capacity=queue=1.2"), "skipped: it is a dry run beside", "skipped: no load is stored")
	must(s.try("", "delete", "hpa.autoscaling", "web"))(t)
	wantText(t, s.plugin("", "tune", "--capacity=queue=1.2"), "Replayed 1 of 1 HPA", "khpa/web")

	stored.Loads[0].Data = stored.Loads[0].Data[1:]
	must(histories.Save(t.Context(), stored))(t)
	wantText(t, s.plugin("", "simulate", "khpa/web"), "cannot read the stored load", "--prometheus URL")

	s.apply(manifest(custom, "memory", webTarget, upToFifty, "metrics: [{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1Gi}}}]"))
	wantText(t, s.plugin("", "simulate", "memory"), "nor for any metric of memory")
}

func TestTuneOffersNoLabelInANamespaceThatHasOptedOut(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(5, "5")
	s.apply(onQueue(native))
	s.expect(get("hpa/web", "<{.status.desiredReplicas}>"), "<5>")
	load := "time,queue\n"
	for hour := range 6*24 + 1 {
		load += fmt.Sprintf("%dh,20\n%[1]dh10m,10\n", hour)
	}
	tune := []string{"tune", "web", "--load=-", "--capacity=queue=1.1", "--startup=2m"}
	wantText(t, s.plugin(load, tune...), "While stock runs it", served.Label)
	s.kubectl("label", "namespace", s.name, served.Label+"=false")
	wantText(t, s.plugin(load, tune...), "Keep web as it is", "!"+served.Label)
}
