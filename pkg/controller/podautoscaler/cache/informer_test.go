package cache

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

func podNamed(name string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, ResourceVersion: "1"}}
}

// streamOf serves the pods as a streamed list, and then has no more events.
func streamOf(names ...string) *toolscache.ListWatch {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) { panic("the list is streamed") },
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
			events := watch.NewFakeWithChanSize(len(names)+1, false)
			for _, name := range names {
				events.Add(podNamed(name))
			}
			end := podNamed("")
			end.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
			events.Action(watch.Bookmark, end)
			return events, nil
		},
	}
}

func TestPanicForOneObjectCostsOnlyThatObject(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		trim := func(pod *corev1.Pod) *observe.Pod {
			if pod.Name == "untrimmable" {
				panic("in trim")
			}
			return observe.TrimPod(pod, true)
		}
		var handled []string
		changed := func(before, after *observe.Pod) {
			name := cmp.Or(after, before).Name
			if name == "unhandled" {
				panic("in the handler")
			}
			handled = append(handled, name)
		}
		informer := StartInformer(t.Context(), &sync.WaitGroup{}, streamOf("a", "untrimmable", "unhandled", "z"), &corev1.Pod{}, trim, changed)
		<-informer.Synced().Done()
		slices.Sort(handled)
		if !slices.Equal(handled, []string{"a", "z"}) || informer.Get("shop", "untrimmable") != nil {
			t.Errorf("handled %v", handled)
		}
	})
}
