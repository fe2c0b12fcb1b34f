package podautoscaler_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// onCustomMetric reads a metric of the namespace, through the custom metrics API.
func onCustomMetric(spec *hpav2.HorizontalPodAutoscalerSpec) {
	spec.Metrics = []autoscalingv2.MetricSpec{fixture.Object("hits", fixture.Average("1"))}
	spec.Metrics[0].Object.DescribedObject.Kind = "Namespace"
}

func TestUnknownKindDoesNotKeepDiscoveryLoading(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(noisy, "misspelt", every(1), func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.ScaleTargetRef.Kind = "Unserved" })
		h.start()
		h.until(299)
		// Discovery is 30 s old ten times, and the kind is new once.
		if loads := len(h.times("discover ")); loads > 11 {
			h.Errorf("discovery was loaded %d times in five minutes", loads)
		}
	})
}

func TestSlowDiscoveryDelaysOnlyOneCaller(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "a", every(1), onCustomMetric)
		h.add(shop, "b", every(1), onCustomMetric)
		h.start()
		h.on(func(ctx context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.Discover {
				return wait(ctx, 10*time.Second)
			}
			return nil
		})
		h.until(45)
		expect(h, "longest time without a query", h.longestGap("hits", 0, 45), time.Second)
	})
}

func TestMetricsAPIThatChangesItsVersionIsFollowed(t *testing.T) {
	inBubble(t, func(h *harness) {
		var version atomic.Pointer[string]
		version.Store(new("v1beta1"))
		h.server.CustomMetricsVersion = func() string { return *version.Load() }
		h.add(shop, "web", onCustomMetric)
		h.start()
		version.Store(new("v1beta2"))
		h.ask(5)
		h.until(15)
		expect(h, "replicas", h.replicas("web"), 5)
	})
}

func TestAdapterThatIsInstalledAnewWorksAtTheNextSync(t *testing.T) {
	inBubble(t, func(h *harness) {
		var version atomic.Pointer[string]
		version.Store(new("v1beta2"))
		h.server.CustomMetricsVersion = func() string { return *version.Load() }
		h.add(shop, "web", onCustomMetric)
		h.start()
		for i, replicas := range []int32{5, 7} {
			version.Store(new("unserved"))
			h.until(60*i + 31)
			version.Store(new("v1beta2"))
			h.ask(int64(replicas))
			h.until(60*i + 45)
			expect(h, "replicas", h.replicas("web"), replicas)
		}
	})
}

func TestKindThatCannotBeListedIsReadInstead(t *testing.T) {
	forbidden := apierrors.NewForbidden(appsv1.Resource("deployments"), "", errors.New("no role allows it"))
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.Deployments.Refuse(forbidden)
		h.ask(5)
		h.start()
		h.until(3)
		expect(h, "replicas, refused from the start", h.replicas("web"), 5)

		h.Deployments.Refuse(nil)
		h.until(200)
		h.Deployments.Refuse(forbidden)
		h.until(205)
		h.Resize(shop, "web", 9)
		h.until(213)
		expect(h, "replicas, refused later", h.replicas("web"), 5)
	})
}
