package controller

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// expectOutput waits until what kubectl prints contains a text. It needs no field that stock's API server lacks.
func (s space) expectOutput(want string, args ...string) {
	s.Helper()
	clustertest.Eventually(s.T, func() error {
		if got := s.kubectl(args...); !strings.Contains(got, want) {
			return fmt.Errorf("kubectl %s printed %q, want %q in it", args, got, want)
		}
		return nil
	})
}

func (s space) expectReplicas(want int) {
	s.Helper()
	s.expectOutput(fmt.Sprintf("<%d>", want), "get", "deployment", "web", "--output=jsonpath=<{.spec.replicas}>")
}

func TestAnnotationsWorkOnEitherAPIServer(t *testing.T) {
	t.Parallel()
	for _, server := range []localcluster.APIServerOptions{clustertest.StockAPIServer(), {Gates: localcluster.AllGates}} {
		t.Run(server.Build.String(), func(t *testing.T) {
			// Within the test only an edit, or a period from an annotation, can cause a sync.
			options := kind.cluster([]string{"--horizontal-pod-autoscaler-sync-period=1000h"})
			options.APIServer = server
			s := newSpace(t, clustertest.Start(t, options))
			annotate := func(pairs ...string) {
				s.kubectl(append([]string{"annotate", "--overwrite", kind.shortName, "web"}, pairs...)...)
			}
			// The unowned pod comes first, so that no cache has the target's pod without it.
			s.pod("unowned", "", nil, func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = nil })
			s.pod("own", "150m", s.replicaSet("web", s.deployment("web", 1, nil)))
			spec := fixture.Spec("web", fixture.CPU(50))
			spec.Behavior = fixture.Unhindered()
			must(s.hpas.Create(t.Context(), &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: spec}, metav1.CreateOptions{}))(s)
			s.event("FailedGetResourceMetric")

			annotate("kube-hpa.io/selection-strategy=OwnerReferences", "kube-hpa.io/sync-period-seconds=1")
			s.expectReplicas(3)
			s.Adapter.SetUsage(s.name, "own", "app", cpu("250m"))
			s.expectReplicas(5)

			annotate("kube-hpa.io/paused=true")
			s.expectOutput("ScalingDisabled", "describe", kind.shortName, "web")
			s.Adapter.SetUsage(s.name, "own", "app", cpu("350m"))
			s.expectOutput("would scale to 7", "describe", kind.shortName, "web")
			s.expectReplicas(5)
			annotate("kube-hpa.io/paused-")
			s.expectReplicas(7)

			annotate("kube-hpa.io/fallback-replicas=12", "kube-hpa.io/fallback-after-seconds=2", "kube-hpa.io/fallback=3")
			s.Adapter.Intercept(adapter.Resource, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
			s.expectReplicas(12)
			s.event("Fallback")
			s.event("InvalidAnnotation")
			if server.Build == localcluster.Ours || kind.isCustom() {
				s.expectOutput("Fallback 7 12,MetricRecommendation 5 7,MetricRecommendation 3 5,MetricRecommendation 1 3,",
					"get", kind.shortName, "web", "--output=jsonpath={range .status.recentRescales[*]}{.reason} {.from} {.to},{end}")
			}
		})
	}
}

func TestAFallbackOutlivesTheManagerOnAStockAPIServer(t *testing.T) {
	t.Parallel()
	options := kind.cluster(quick)
	options.APIServer, options.Manager.Gates = clustertest.StockAPIServer(), ""
	s := newSpace(t, clustertest.Start(t, options))
	s.deployment("web", 2, nil)
	meta := metav1.ObjectMeta{Name: "web", Annotations: map[string]string{"kube-hpa.io/fallback-replicas": "4", "kube-hpa.io/fallback-after-seconds": "3600"}}
	spec := fixture.Spec("web", fixture.External("absent", fixture.Average("1")))
	must(s.hpas.Create(t.Context(), &hpav2.HorizontalPodAutoscaler{ObjectMeta: meta, Spec: spec}, metav1.CreateOptions{}))(s)
	s.expectOutput("FailedGetExternalMetric", "get", kind.shortName, "web", "--output=jsonpath={.status.conditions}")
	s.controller().Kill()
	s.expectReplicas(2)

	t.Log("The stored failure becomes an hour old.")
	hpa := must(s.hpas.Get(t.Context(), "web", metav1.GetOptions{}))(s)
	for i := range hpa.Status.Conditions {
		hpa.Status.Conditions[i].LastTransitionTime = metav1.NewTime(time.Now().Add(-time.Hour))
	}
	must(s.hpas.UpdateStatus(t.Context(), hpa, metav1.UpdateOptions{}))(s)
	clustertest.Must(t, s.controller().Restart(t.Context()))
	s.expectReplicas(4)
}

func TestAPeriodAloneStillRestoresALoweredCount(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.Adapter.SetExternal(s.name, "queue", resource.MustParse("2"))
	s.autoscaleWith(s.deployment("web", 10, nil), func(spec *hpav2.HorizontalPodAutoscalerSpec) {
		spec.MinReplicas = new(int32(2))
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{SyncPeriodSeconds: new(int32(1))}
	}, fixture.External("queue", fixture.Average("1")))
	expect(s, "web", reason, hpav2.ReasonStabilized)
	s.kubectl("scale", "deployment", "web", "--replicas=1")
	s.expectReplicas(10)
}
