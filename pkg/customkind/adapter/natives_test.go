package adapter

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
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
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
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
	atZero     = decision.Incumbent{Name: "old", ScaledToZero: true}
	leftAtZero = decision.Incumbent{ScaledToZero: true}
)

// shop is a cluster of one namespace, whose native HPA old has taken web to zero. It counts the lists of that namespace.
type shop struct {
	hpaclient.HorizontalPodAutoscalerInterface
	t       *testing.T
	stored  *virtual.Store[*hpav2.HorizontalPodAutoscaler]
	natives *natives
	lists   atomic.Int32
}

func startShop(t *testing.T) *shop {
	s := &shop{t: t, stored: virtual.NewCluster().HPAs}
	old := &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "old"}}
	old.Spec.ScaleTargetRef = web
	old.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.ScaledToZero, Status: corev1.ConditionTrue}}
	s.stored.Put(old)

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	reads := throttle.NewPool(throttle.Limits{Rate: throttle.NewRate(0, 0), Slots: 4, Timeout: time.Minute})
	running.Go(func() { reads.Run(t.Context()) })
	s.natives = newNatives(s.stored.Source(), s)
	s.natives.Start(t.Context(), &running, reads)
	// Start returns after the list, which may be before the watch is open.
	synctest.Wait()
	return s
}

func (s *shop) HorizontalPodAutoscalers(string) hpaclient.HorizontalPodAutoscalerInterface { return s }

func (s *shop) List(ctx context.Context, options metav1.ListOptions) (*hpav2.HorizontalPodAutoscalerList, error) {
	s.lists.Add(1)
	list, err := toolscache.ToListerWatcherWithContext(s.stored.Source()).ListWithContext(ctx, options)
	if err != nil {
		return nil, err
	}
	return list.(*hpav2.HorizontalPodAutoscalerList), nil
}

// sync checks what a sync finds, and how many lists have been sent by then.
func (s *shop) sync(want decision.Incumbent, wantLists int32) {
	s.t.Helper()
	s.natives.Refresh(s.t.Context(), "shop", throttle.Regular.Since(time.Now()))
	got := s.natives.Of(observe.KeyOf("shop", web))
	if lists := s.lists.Load(); got != want || lists != wantLists {
		s.t.Errorf("found %+v after %d lists, want %+v after %d", got, lists, want, wantLists)
	}
}

func TestAHealthyWatchSavesTheList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startShop(t)
		s.sync(atZero, 0)
		time.Sleep(time.Hour)
		s.stored.Delete("shop", "old")
		synctest.Wait()
		s.sync(leftAtZero, 0)
	})
}

func TestASyncListsWhileTheWatchIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startShop(t)
		s.stored.RefuseWatches(errors.New("refused"))
		synctest.Wait()
		s.sync(atZero, 1)
		s.stored.Delete("shop", "old")
		s.sync(leftAtZero, 2)
	})
}

func TestAWatchThatIsBackForgetsWhatWasDeletedMeanwhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startShop(t)
		s.stored.Refuse(errors.New("refused"))
		synctest.Wait()
		s.stored.Delete("shop", "old")
		// A list that fails is no sign that the HPA is gone.
		s.sync(atZero, 1)
		s.stored.Refuse(nil)
		time.Sleep(time.Minute)
		s.sync(leftAtZero, 1)
	})
}

func TestSyncsShareAListThatHangsAndGoOnWithoutIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startShop(t)
		s.stored.HangLists(true)
		s.stored.Expire()
		synctest.Wait()
		began := time.Now()
		s.sync(atZero, 1)
		s.sync(atZero, 1)
		if took := time.Since(began); took != 2*refreshTimeout {
			t.Errorf("two syncs took %s", took)
		}
	})
}
