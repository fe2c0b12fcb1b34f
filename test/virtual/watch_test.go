package virtual

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// podClient is a client of a cluster whose pods a and b have versions 2 and 3.
type podClient struct {
	*testing.T
	*Cluster
	source cache.ListerWatcherWithContext
}

func withPods(t *testing.T, test func(podClient)) {
	synctest.Test(t, func(t *testing.T) {
		c := podClient{T: t, Cluster: NewCluster()}
		c.source = cache.ToListerWatcherWithContext(c.Pods.Source())
		c.put("a")
		c.put("b")
		test(c)
	})
}

func (c podClient) put(name string) {
	c.Pods.Put(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}})
}

func (c podClient) watchFrom(version string) watch.Interface {
	w, err := c.source.WatchWithContext(c.Context(), metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(100))})
	if err != nil {
		c.Fatal(err)
	}
	return w
}

// expect checks what the watch has delivered after that much more time.
func (c podClient) expect(w watch.Interface, after time.Duration, want ...string) {
	c.Helper()
	Advance(after)
	if diff := cmp.Diff(want, delivered(w)); diff != "" {
		c.Errorf("events (-want +got):\n%s", diff)
	}
}

func delivered(w watch.Interface) (events []string) {
	for {
		select {
		case event, open := <-w.ResultChan():
			if !open {
				return append(events, "closed")
			}
			switch obj := event.Object.(type) {
			case *metav1.Status:
				events = append(events, fmt.Sprint(obj.Code))
			case *corev1.Pod:
				events = append(events, fmt.Sprintf("%s %s@%s", event.Type, obj.Name, obj.ResourceVersion))
			}
		default:
			return events
		}
	}
}

func TestWatchResumesAndTimesOut(t *testing.T) {
	withPods(t, func(c podClient) {
		w := c.watchFrom("2")
		c.Pods.Delete("", "a")
		c.expect(w, 0, "ADDED b@3", "DELETED a@4")
		c.expect(w, time.Minute, "BOOKMARK @4")
		c.expect(w, 38*time.Second, "BOOKMARK @4")
		c.expect(w, 2*time.Second, "closed")
	})
}

func TestOldWatchExpires(t *testing.T) {
	withPods(t, func(c podClient) {
		for range logSize {
			c.put("a")
		}
		c.expect(c.watchFrom("2"), 0, "410", "closed")
	})
}

func TestStalledWatchHoldsBackEvenItsEnd(t *testing.T) {
	withPods(t, func(c podClient) {
		c.Pods.Stall(true)
		w := c.watchFrom("2")
		c.expect(w, time.Hour)
		c.Pods.Stall(false)
		c.expect(w, 0, "ADDED b@3", "BOOKMARK @3", "BOOKMARK @3", "closed")
	})
}

func TestLaggingCacheEndsWatchesOnTime(t *testing.T) {
	withPods(t, func(c podClient) {
		c.Pods.Lag(true)
		c.put("late")
		c.expect(c.watchFrom("3"), 100*time.Second, "BOOKMARK @3", "BOOKMARK @3", "closed")
		w := c.watchFrom("3")
		c.Pods.Lag(false)
		c.expect(w, 0, "ADDED late@4")
	})
}

func TestRefusedWatchesLeaveLists(t *testing.T) {
	withPods(t, func(c podClient) {
		w := c.watchFrom("3")
		c.Pods.RefuseWatches(apierrors.NewTooManyRequests("busy", 1))
		c.expect(w, 0, "closed")
		if _, err := c.source.WatchWithContext(c.Context(), metav1.ListOptions{}); !apierrors.IsTooManyRequests(err) {
			c.Errorf("a watch gets %v", err)
		}
		if _, err := c.source.ListWithContext(c.Context(), metav1.ListOptions{}); err != nil {
			c.Errorf("a list gets %v", err)
		}
	})
}

func TestListHangs(t *testing.T) {
	withPods(t, func(c podClient) {
		c.Pods.HangLists(true)
		time.AfterFunc(90*time.Second, func() { c.Pods.HangLists(false) })
		for _, want := range []error{context.DeadlineExceeded, nil} {
			ctx, cancel := context.WithTimeout(c.Context(), time.Minute)
			if _, err := c.source.ListWithContext(ctx, metav1.ListOptions{}); !errors.Is(err, want) {
				c.Errorf("a list gets %v, want %v", err, want)
			}
			cancel()
		}
	})
}

func TestVersionsGoBackAfterRestore(t *testing.T) {
	withPods(t, func(c podClient) {
		backup := c.Snapshot()
		c.put("lost")
		w := c.watchFrom("4")
		c.Restore(backup)
		c.expect(w, 0, "closed")
		_, err := c.source.ListWithContext(c.Context(), metav1.ListOptions{ResourceVersion: "4"})
		if !apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge) || c.Pods.Get("", "lost") != nil {
			c.Errorf("a list from the future gets %v, and the lost pod is %v", err, c.Pods.Get("", "lost"))
		}
		w = c.watchFrom("4")
		c.expect(w, time.Minute)
		c.put("missed")
		c.put("seen")
		c.expect(w, 0, "ADDED seen@5")
	})
}
