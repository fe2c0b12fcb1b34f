package faults

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// faultDuration outlasts the window and a step of the policy, so that both directions meet the fault.
const faultDuration = window + policyPeriod + period

func freezeWatches(t *testing.T, w *world) {
	leader, _ := w.roles(t)
	defer leader.watches.freeze()()
	w.flip()
	time.Sleep(faultDuration)
}

// cutWatches has every second new watch refused as too old, which forces a fresh list.
func cutWatches(t *testing.T, w *world) {
	leader, _ := w.roles(t)
	var opened atomic.Int32
	defer leader.tamperWith(func(c call) (*http.Response, error) {
		if c.Verb == "watch" && opened.Add(1)%2 == 1 {
			return c.refuse(http.StatusGone)
		}
		return c.forward()
	})()
	w.flip()
	for range 2 {
		leader.watches.cut()
		w.dawdle()
	}
	w.awaitHits(t, &opened, 1)
}

func throttle(t *testing.T, w *world) {
	leader, _ := w.roles(t)
	roll := w.dice()
	var refusedWrites atomic.Int32
	defer leader.tamperWith(func(c call) (*http.Response, error) {
		// Priority and fairness keeps seats for leader election. The first scale write is always refused.
		if c.isLease() || roll(2) == 0 && (!c.isScaleWrite() || refusedWrites.Load() > 0) {
			return c.forward()
		}
		if c.isScaleWrite() {
			refusedWrites.Add(1)
		}
		response, err := c.refuse(http.StatusTooManyRequests)
		response.Header.Set("Retry-After", "1")
		return response, err
	})()
	w.flip()
	time.Sleep(faultDuration)
	w.awaitHits(t, &refusedWrites, 1)
}

// causeConflicts changes an object just before the manager's write to it, as a rollout or a user does.
func causeConflicts(t *testing.T, w *world) {
	leader, _ := w.roles(t)
	roll := w.dice()
	var conflicts atomic.Int32
	defer leader.tamperWith(func(c call) (*http.Response, error) {
		if (c.isScaleWrite() || c.isStatusWrite()) && (conflicts.Load() == 0 || roll(3) > 0) {
			if err := w.touch(c); err != nil {
				return nil, err
			}
		}
		response, err := c.forward()
		if err == nil && response.StatusCode == http.StatusConflict && c.isScaleWrite() {
			conflicts.Add(1)
		}
		return response, err
	})()
	w.flip()
	w.converge(t)
	w.awaitHits(t, &conflicts, 1)
}

func (w *world) touch(c call) error {
	return w.Client.Discovery().RESTClient().Patch(types.MergePatchType).
		AbsPath(c.APIPrefix, c.APIGroup, c.APIVersion).Namespace(c.Namespace).Resource(c.Resource).Name(c.Name).
		Body(fmt.Appendf(nil, `{"metadata": {"annotations": {"touched": "%d"}}}`, time.Now().UnixNano())).
		Do(c.request.Context()).Error()
}

// awaitHits makes sure that a fault has struck.
func (w *world) awaitHits(t *testing.T, hits *atomic.Int32, want int) {
	t.Helper()
	w.eventually(t, func() error {
		if got := int(hits.Load()); got < want {
			return fmt.Errorf("the fault struck %d times, want %d", got, want)
		}
		return nil
	})
}
