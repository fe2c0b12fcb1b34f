package natives

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

func TestMain(m *testing.M) {
	// Informers report errors through handlers that sleep by a clock which all bubbles share.
	utilruntime.ErrorHandlers = nil
	m.Run()
}

var (
	web        = autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}
	atZero     = decision.NativeHPA{Name: "old", ScaledToZero: true}
	leftAtZero = decision.NativeHPA{ScaledToZero: true}
)

type lister struct {
	hpaclient.HorizontalPodAutoscalerInterface
	stored *virtual.Store[*hpav2.HorizontalPodAutoscaler]
}

func (l lister) HorizontalPodAutoscalers(string) hpaclient.HorizontalPodAutoscalerInterface { return l }

func (l lister) List(ctx context.Context, options metav1.ListOptions) (*hpav2.HorizontalPodAutoscalerList, error) {
	list, err := toolscache.ToListerWatcherWithContext(l.stored.Source()).ListWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	return list.(*hpav2.HorizontalPodAutoscalerList), nil
}

// startShop watches a cluster whose native HPA old has taken web to zero.
func startShop(t *testing.T) (stored *virtual.Store[*hpav2.HorizontalPodAutoscaler], expect func(decision.NativeHPA)) {
	stored = virtual.NewCluster().HPAs
	old := &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "old"}}
	old.Spec.ScaleTargetRef = web
	old.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.ScaledToZero, Status: corev1.ConditionTrue}}
	stored.Put(old)

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	natives := Start(t.Context(), &running, Sources{HPAs: stored.Source(), Client: lister{stored: stored}})
	synctest.Wait()
	return stored, func(want decision.NativeHPA) {
		t.Helper()
		synctest.Wait()
		if got := natives.Of(observe.KeyOf("shop", web)); got != want {
			t.Errorf("found %+v, want %+v", got, want)
		}
	}
}

func TestNativeHPAThatIsDeletedHandsOverItsZero(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored, expect := startShop(t)
		expect(atZero)
		stored.Delete("shop", "old")
		expect(leftAtZero)
	})
}

func TestAWatchThatIsBackForgetsWhatWasDeletedMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored, expect := startShop(t)
		stored.Refuse(errors.New("refused"))
		expect(atZero)
		stored.Delete("shop", "old")
		// A list that fails is no sign that the HPA is gone.
		expect(atZero)
		stored.Refuse(nil)
		time.Sleep(time.Minute)
		expect(leftAtZero)
	})
}

func TestADryRunEndsThoughTheWatchLags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored, expect := startShop(t)
		stored.Lag(true)
		stored.Delete("shop", "old")
		expect(atZero)
		time.Sleep(roundPause)
		expect(leftAtZero)
	})
}
