package schedule

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(2000)
	m.Run()
}

const global = 15 * time.Second

func at(seconds float64) time.Time {
	return time.Unix(1e9, 0).Add(time.Duration(seconds * float64(time.Second)))
}

func TestGridIsNeverLateAndThenExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		grid, phase := scaling.Grid{Epoch: at(0), Global: global}, Phase(rapid.String().Draw(t, "group"))
		period := time.Duration(rapid.IntRange(1, 3600).Draw(t, "period")) * time.Second
		start := at(rapid.Float64Range(0, 1e6).Draw(t, "start"))
		first := grid.Next(start, period, phase)
		if wait := first.Sub(start); wait <= max(0, period-global) || wait > period {
			t.Errorf("the first wait is %s", wait)
		}
		if second := grid.Next(first, period, phase); second.Sub(first) != period {
			t.Errorf("the second wait is %s", second.Sub(first))
		}
	})
}

func TestQueueStartsTheItemsOfOneMomentTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, began := NewQueue[string](), time.Now()
		var mu sync.Mutex
		var got []string
		go q.Run(t.Context(), func(due []Due[string]) {
			var items []string
			for _, d := range due {
				items = append(items, d.Item)
			}
			slices.Sort(items)
			mu.Lock()
			defer mu.Unlock()
			got = append(got, fmt.Sprint(time.Since(began), items))
		})
		for item, seconds := range map[string]time.Duration{"a": 5, "b": 5, "earlier": 9, "later": 1, "removed": 3} {
			q.Set(item, began.Add(seconds*time.Second))
		}
		q.Set("later", began.Add(7*time.Second))
		q.Remove("removed")
		time.Sleep(time.Second)
		q.Set("earlier", began.Add(2*time.Second))
		time.Sleep(time.Minute)
		mu.Lock()
		defer mu.Unlock()
		if want := []string{"2s [earlier]", "5s [a b]", "7s [later]"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

// synced returns the timing of an HPA that was synced at 0 and is next due in an hour.
func synced() *Timing {
	timing := NewTiming(at(0))
	timing.Begin(at(0))
	timing.End(at(0), at(3600), false)
	return &timing
}

func expectNext(t *testing.T, timing *Timing, seconds float64, onlyCheck bool) {
	t.Helper()
	if next := timing.Next(); !next.Equal(at(seconds)) || timing.Begin(next) != onlyCheck {
		t.Errorf("due at %s, want at %v s, as only a check: %t", next.Sub(at(0)), seconds, onlyCheck)
	}
}

func TestEditsCauseOneSyncASecond(t *testing.T) {
	timing := synced()
	timing.Edited(at(10))
	expectNext(t, timing, 10, false)
	timing.Edited(at(10.25))
	timing.Edited(at(10.5))
	timing.End(at(10.5), at(3610), false)
	expectNext(t, timing, 11, false)
	timing.End(at(11), at(3611), false)
	expectNext(t, timing, 3611, false)
}

func TestEditsNeverCancelTwoSyncsInARow(t *testing.T) {
	timing := synced()
	var got []bool
	for _, seconds := range []float64{10, 100, 101, 102, 116} {
		timing.Begin(at(seconds))
		canceled := timing.MayCancel(at(seconds), global)
		timing.End(at(seconds), at(3600), canceled)
		got = append(got, canceled)
	}
	if want := []bool{true, false, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACheckLeavesThePeriodAlone(t *testing.T) {
	timing := synced()
	timing.CheckAt(at(10))
	expectNext(t, timing, 10, true)
	expectNext(t, timing, 3600, false)
}
