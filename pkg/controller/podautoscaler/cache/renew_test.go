package cache

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

func TestMain(m *testing.M) {
	// Informers report errors through handlers that sleep by a clock which all bubbles share.
	utilruntime.ErrorHandlers = nil
	m.Run()
}

// endingAfter is a watch without events.
func endingAfter(d time.Duration) (watch.Interface, error) {
	w := watch.NewRaceFreeFake()
	time.AfterFunc(d, w.Stop)
	return w, nil
}

func TestWhenAWatchThatFollowsAStreamedListCountsAsBroken(t *testing.T) {
	const never = time.Hour
	for name, c := range map[string]struct {
		// third is the third watch. All others end on time.
		third  func() (watch.Interface, error)
		broken time.Duration
	}{
		"it ends on time": {func() (watch.Interface, error) { return endingAfter(watchLength) }, never},
		"it ends early":   {func() (watch.Interface, error) { return endingAfter(4 * time.Second) }, 24 * time.Second},
		"it stalls":       {func() (watch.Interface, error) { return endingAfter(never) }, 35 * time.Second},
		"it is refused":   {func() (watch.Interface, error) { return nil, errors.New("refused") }, 20 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var lists, watches int
				source := &toolscache.ListWatch{WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
					if options.SendInitialEvents != nil {
						lists++
						return streamOf("a").WatchWithContext(ctx, options)
					}
					watches++
					if watches == 3 {
						return c.third()
					}
					return endingAfter(time.Duration(*options.TimeoutSeconds) * time.Second)
				}}
				began := time.Now()
				ctx, broken := context.WithTimeout(t.Context(), never)
				var running sync.WaitGroup
				trim := func(pod *corev1.Pod) *observe.Pod { return observe.TrimPod(pod, true) }
				StartInformer(ctx, &running, withRenewal(source, broken), &corev1.Pod{}, trim, func(_, _ *observe.Pod) {})
				running.Wait()
				if took := time.Since(began); took != c.broken || lists != 1 {
					t.Errorf("it broke after %s and %d lists, want %s and 1", took, lists, c.broken)
				}
			})
		})
	}
}
