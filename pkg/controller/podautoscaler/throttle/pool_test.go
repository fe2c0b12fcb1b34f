package throttle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var first Priority

// age is the priority of a regular job that has waited since that second.
func age(second int64) Priority { return Regular.Since(time.Unix(second, 0)) }

// bench is a pool in a bubble, with a log of the jobs that it has started.
type bench struct {
	*Pool
	t     *testing.T
	began time.Time

	mu      sync.Mutex
	started []string
}

func withPool(t *testing.T, qps float32, slots int, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		test(&bench{Pool: NewPool(Limits{Rate: NewRate(qps, 1), Slots: slots, Timeout: time.Minute}), t: t, began: time.Now()})
	})
}

func (b *bench) start() { go b.Run(b.t.Context()) }

func (b *bench) note(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.started = append(b.started, fmt.Sprintf("%s@%.0f", name, time.Since(b.began).Seconds()))
}

// submit queues a job that takes some time. Its name starts with the letter of its namespace.
func (b *bench) submit(name string, priority Priority, takes time.Duration) *Job {
	return b.Submit(name[:1], priority, func(ctx context.Context) {
		b.note(name)
		select {
		case <-time.After(takes):
		case <-ctx.Done():
		}
	})
}

// expect lets time pass, and compares the jobs that have started with names and times in seconds, in any order.
func (b *bench) expect(after time.Duration, want string) {
	b.t.Helper()
	time.Sleep(after)
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	if got := slices.Sorted(slices.Values(b.started)); !slices.Equal(got, slices.Sorted(slices.Values(strings.Fields(want)))) {
		b.t.Errorf("got %s, want %s", b.started, want)
	}
	b.started = nil
}

func TestARestGroupsJobsAndKeepsTheRate(t *testing.T) {
	withPool(t, 1, 10, func(b *bench) {
		b.limits.Rate, b.limits.Rest = NewRate(1, 3), 2*time.Second
		for _, name := range []string{"a", "b", "c", "d", "e", "f", "g"} {
			b.submit(name, first, 0)
		}
		b.start()
		b.expect(10*time.Second, "a@0 b@0 c@0 d@2 e@2 f@4 g@4")
	})
}

func TestRateAndSlotsBothLimit(t *testing.T) {
	withPool(t, 1, 2, func(b *bench) {
		for _, name := range []string{"a", "b", "c", "d"} {
			b.submit(name, first, 10*time.Second)
		}
		b.start()
		b.expect(30*time.Second, "a@0 b@1 c@10 d@11")
		if len(b.slotsOf) > 0 {
			t.Errorf("%d idle namespaces are kept", len(b.slotsOf))
		}
	})
}

func TestUrgencyAndThenAgeHoldAcrossNamespaces(t *testing.T) {
	withPool(t, 1, 10, func(b *bench) {
		b.submit("b-routine", Routine.Since(time.Unix(0, 0)), 0)
		b.submit("c-new", age(100), 0)
		b.submit("a3", age(3), 0)
		b.submit("a1", age(1), 0)
		b.submit("a2", age(1), 0)
		b.submit("a0", age(9), 0).Raise(age(0))
		b.submit("a4", age(4), 0).Raise(age(200))
		b.submit("d-critical", Critical.Since(time.Unix(500, 0)), 0)
		b.start()
		b.expect(time.Minute, "d-critical@0 a0@1 a1@2 a2@3 a3@4 a4@5 c-new@6 b-routine@7")
	})
}

func TestHungNamespacesLeaveSlotsForOthers(t *testing.T) {
	withPool(t, 0, 12, func(b *bench) {
		b.start()
		for _, c := range [][2]string{{"a", "a@0 a@0 a@0 a@0 a@0 a@0"}, {"b", "b@1 b@1 b@1 b@1"}, {"c", "c@2 c@2"}} {
			for range 10 {
				b.submit(c[0], first, time.Hour)
			}
			b.expect(time.Second, c[1])
		}
	})
}

func TestManySmallNamespacesLeaveALargeOneItsShare(t *testing.T) {
	withPool(t, 0, 6, func(b *bench) {
		for _, name := range []string{"b", "c", "d"} {
			b.submit(name, first, time.Hour)
		}
		for range 10 {
			b.submit("a", first, time.Hour)
		}
		b.start()
		b.expect(time.Second, "b@0 c@0 d@0 a@0 a@0 a@0")
	})
}

func TestJobIsChosenAfterTheWaitForTheRate(t *testing.T) {
	withPool(t, 0.1, 10, func(b *bench) {
		b.start()
		b.submit("a-first", age(5), 0)
		b.expect(time.Second, "a-first@0")
		canceled := b.submit("a-canceled", age(1), 0)
		b.submit("a-early", age(5), 0)
		time.Sleep(8 * time.Second)
		b.submit("a-better", age(2), 0)
		if !canceled.Cancel() || canceled.Cancel() {
			t.Error("a waiting job must be canceled exactly once")
		}
		b.expect(time.Minute, "a-better@10 a-early@20")
	})
}

func TestChargeDelaysTheNextJob(t *testing.T) {
	withPool(t, 1, 1, func(b *bench) {
		b.Submit("a", first, func(context.Context) { b.Charge(); b.Charge() })
		b.submit("b", first, 0)
		b.start()
		b.expect(time.Minute, "b@3")
	})
}

func TestCancelEndsOnlyTheWait(t *testing.T) {
	withPool(t, 0, 1, func(b *bench) {
		b.start()
		cancel := make(chan struct{})
		time.AfterFunc(time.Second, func() { close(cancel) })
		errs := make([]error, 3)
		var callers sync.WaitGroup
		for i, r := range []Request{{Cancel: cancel}, {Cancel: cancel}, {Expires: time.Now().Add(2 * time.Second)}} {
			callers.Go(func() {
				errs[i] = b.Do(b.t.Context(), r, func(ctx context.Context) error {
					time.Sleep(5 * time.Second)
					return ctx.Err()
				})
				b.note(fmt.Sprint(i))
			})
			synctest.Wait()
		}
		callers.Wait()
		b.expect(0, "0@5 1@1 2@2")
		if errs[0] != nil || !errors.Is(errs[1], ErrNotSent) || !errors.Is(errs[2], ErrNotSent) {
			t.Errorf("got %v", errs)
		}
	})
}

func TestRequestThatIsGivenUpAsItGetsItsSlotIsNotSent(t *testing.T) {
	withPool(t, 0, 1, func(b *bench) {
		b.start()
		// The caller and the pool race for each of these jobs.
		for range 10_000 {
			err := b.Do(b.t.Context(), Request{Expires: time.Now()}, func(context.Context) error { return nil })
			if !errors.Is(err, ErrNotSent) {
				b.t.Fatalf("got %v", err)
			}
		}
	})
}

func TestTimeoutAndPanicBecomeErrors(t *testing.T) {
	withPool(t, 0, 1, func(b *bench) {
		b.start()
		for want, send := range map[string]func(context.Context) error{
			"no answer within 60s": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
			"internal error: bug":  func(context.Context) error { panic("bug") },
		} {
			if err := b.Do(b.t.Context(), Request{}, send); err == nil || err.Error() != want {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}

func TestRunWaitsForItsJobs(t *testing.T) {
	withPool(t, 0, 1, func(b *bench) {
		b.Submit("a", first, func(context.Context) { time.Sleep(5 * time.Second) })
		ctx, cancel := context.WithCancel(b.t.Context())
		time.AfterFunc(time.Second, cancel)
		b.Run(ctx)
		b.note("stopped")
		b.expect(0, "stopped@5")
	})
}
