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
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/load"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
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

func TestACPUWorkloadIsParkedAndWokenByANewLeader(t *testing.T) {
	t.Parallel()
	options := kind.cluster(quick, "deployment", "replicaset")
	options.Node = true
	if kind.labelled {
		// As on earlier versions, stock then erases the ScaledToZero condition.
		options.Manager.Gates = "HPAScaleToZero=false"
	}
	s := newSpace(t, clustertest.Start(t, options))
	nightUntil := func(ends time.Time) string {
		return fmt.Sprintf("[{name: night, from: %q, for: 24h, maxReplicas: 0}]", ends.Add(-24*time.Hour).Format(time.RFC3339))
	}
	for name, replicas := range map[string]int32{"web": 4, "stopped": 0} {
		s.deployment(name, replicas, nil)
		s.kubectl("annotate", "deployment", name, load.CPU+"=200m")
		spec := fixture.Spec(name, fixture.CPU(50))
		spec.MinReplicas = new(int32(2))
		meta := metav1.ObjectMeta{Name: name, Annotations: map[string]string{annotations.Schedules: nightUntil(time.Now().Add(time.Hour))}}
		must(s.hpas.Create(t.Context(), &hpav2.HorizontalPodAutoscaler{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{}))(s)
	}
	count := func(d *hpav2.ScaleDecision) string { return fmt.Sprint(d.Reason, " ", d.CurrentReplicas) }
	expect(s, "web", count, "Parked 0")
	expect(s, "stopped", count, "ScalingDisabled 0")
	s.kubectl("wait", "pods", "--all", "--for=delete", fmt.Sprint("--timeout=", clustertest.Timeout))

	s.controller().Kill()
	if kind.labelled {
		// Stock takes over, and takes the target to be stopped by hand.
		s.expectOutput("the replica count of the target is zero", "get", "hpa", "web", `--output=jsonpath={.status.conditions[?(@.type=="ScalingActive")].message}`)
	}
	s.kubectl("annotate", "--overwrite", "--all", kind.shortName, annotations.Schedules+"="+nightUntil(time.Now().Add(5*time.Second)))
	s.expectReplicas(0)
	if kind.hasChart() {
		clustertest.StartController(t, s.Cluster, *options.Controller)
	} else {
		clustertest.StartManager(t, s.Cluster, *options.Manager)
	}
	s.expectOutput("MinReplicas 0 2,", "get", kind.shortName, "web", "--output=jsonpath={range .status.recentRescales[*]}{.reason} {.from} {.to},{end}")
	expect(s, "stopped", func(d *hpav2.ScaleDecision) bool { return strings.Contains(d.Message, "night") }, false)
	expect(s, "stopped", count, "ScalingDisabled 0")
}
