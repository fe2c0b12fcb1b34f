package controller

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestASchedulesEdgesAreMet(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.Adapter.SetExternal(s.name, "queue", resource.MustParse("2"))
	// Within the test only an edit or an edge can cause a sync.
	s.autoscaleWith(s.deployment("web", 2, nil), func(spec *hpav2.HorizontalPodAutoscalerSpec) {
		spec.Behavior.SyncPeriodSeconds = new(int32(3600))
	}, fixture.External("queue", fixture.Average("1")))
	expect(s, "web", settled, 2)

	soon := func() time.Time { return time.Now().Add(4 * time.Second).Truncate(time.Second) }
	begins := soon()
	saleUntil := func(ends time.Time) {
		s.kubectl("annotate", "--overwrite", kind.shortName, "web", "kube-hpa.io/time-zone=Europe/Berlin", fmt.Sprintf(
			"kube-hpa.io/schedules=[{name: sale, from: %q, for: %s, minReplicas: 60, maxReplicas: 200}]", begins.Format(time.RFC3339), ends.Sub(begins)))
	}
	expectRescale := func(want string, edge time.Time) {
		s.expectOutput(want, "get", kind.shortName, "web", "--output=jsonpath={range .status.recentRescales[*]}{.reason} {.from} {.to},{end}")
		rescales := must(s.hpas.Get(t.Context(), "web", metav1.GetOptions{}))(s).Status.RecentRescales
		late := rescales[0].Time.Sub(edge)
		t.Logf("%s %s after the edge", want, late)
		if late < 0 {
			t.Error("that is too early")
		}
	}
	saleUntil(begins.Add(time.Hour))
	expectRescale("MinReplicas 2 60,", begins)
	// The end is set only now, so that a slow machine cannot miss the whole sale.
	ends := soon()
	saleUntil(ends)
	expectRescale("MaxReplicas 60 50,", ends)
	s.expectOutput("minReplicas is 60 by schedule sale", "get", "events")
}

func TestAPodThatWarmsUpNeitherCausesNorHidesAScaleUp(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	target := s.deployment("web", 4, nil)
	owners := s.replicaSet("web", target)
	s.pod("old", "50m", owners)
	s.pods("new", 3, "400m", owners, func(pod *corev1.Pod) {
		running := &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(time.Now().Add(-10 * time.Minute))}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", State: corev1.ContainerState{Running: running}}}
	})
	spec := fixture.Spec("web", fixture.CPU(50))
	spec.Behavior = fixture.Unhindered()
	meta := metav1.ObjectMeta{Name: "web", Annotations: map[string]string{"kube-hpa.io/warm-up-seconds": "1800"}}
	must(s.hpas.Create(t.Context(), &hpav2.HorizontalPodAutoscaler{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{}))(s)
	expect(s, "web", func(d *hpav2.ScaleDecision) bool {
		return strings.Contains(d.Message, "the warm-up of 1800s covers 3 pods")
	}, true)
	expect(s, "web", settled, 4)

	s.Adapter.SetUsage(s.name, "old", "app", cpu("100m"))
	expect(s, "web", settled, 8)
}
