package trouble

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first scenario")
	scenarios = flag.Uint64("scenarios", 150, "how many scenarios to run")
	stories   = flag.Int64("stories", 3, "how many failures to shrink")
)

func TestMain(m *testing.M) {
	// Informers report errors through handlers that sleep by a clock which all bubbles share.
	utilruntime.ErrorHandlers = nil
	klog.SetLogger(logr.Discard())
	// Little stays live, so by default much of the time would go to collecting garbage.
	debug.SetGCPercent(800)
	m.Run()
}

func TestNeverWorseThanStock(t *testing.T) { expectNoLoss(t, ours, *scenarios) }

// The judge is fair if stock, at other phases, does not lose to itself.
func TestStockIsNeverWorseThanItself(t *testing.T) {
	expectNoLoss(t, stock(defaultPeriod, defaultWindow), *scenarios/3)
}

func expectNoLoss(t *testing.T, candidate controller, count uint64) {
	var started, finished atomic.Uint64
	var failed atomic.Int64
	began := time.Now()
	for worker := range runtime.GOMAXPROCS(0) {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			for number := started.Add(1); number <= count; number = started.Add(1) {
				s := generate(*firstSeed + number - 1)
				if losses := judge(t, s, candidate, rounds); len(losses) > 0 {
					report(t, s, candidate, losses[0], failed.Add(1) <= *stories)
				}
				if done := finished.Add(1); done%250 == 0 {
					t.Logf("%d of %d scenarios in %s; %d failed", done, count, time.Since(began).Round(time.Second), failed.Load())
				}
			}
		})
	}
}

func report(t *testing.T, s scenario, candidate controller, l loss, shrunk bool) {
	if shrunk {
		s, l = shrink(t, s, candidate, l)
	}
	t.Errorf("-seed=%d -scenarios=1: %s", s.seed, story(t, s, candidate, l))
}
