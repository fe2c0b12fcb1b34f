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

const (
	progressInterval = 250
	// In fewer scenarios than this, the phases decide whose totals are higher: stock differs from itself by 3%.
	enoughForTotals = 500
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first scenario")
	scenarios = flag.Uint64("scenarios", enoughForTotals, "how many scenarios to run")
	stories   = flag.Int("stories", 3, "how many failures to shrink")
)

func TestMain(m *testing.M) {
	// Informers report errors through handlers that sleep by a clock which all bubbles share.
	utilruntime.ErrorHandlers = nil
	klog.SetLogger(logr.Discard())
	// Little stays live, so by default much of the time would go to collecting garbage.
	debug.SetGCPercent(800)
	m.Run()
}

func TestNeverWorseThanStock(t *testing.T) {
	sum := expectNoLoss(t, ours, *scenarios)
	if worse := sum.worse(); len(worse) > 0 && *scenarios >= enoughForTotals {
		t.Errorf("the totals are worse than stock's: %v", worse)
	}
}

// The judge is fair if stock, at other phases, does not lose to itself.
func TestStockIsNeverWorseThanItself(t *testing.T) {
	expectNoLoss(t, defaultFlags.start, *scenarios/3)
}

// expectNoLoss judges each scenario, and returns the totals. With -v it shows its progress.
func expectNoLoss(t *testing.T, candidate controller, count uint64) *totals {
	var sum totals
	began := time.Now()
	inParallel(t, count, func(t *testing.T, seed uint64) {
		tr := judge(t, generate(seed), candidate)
		done, failed := sum.add(tr)
		if len(tr.losses) > 0 {
			report(tr, candidate, failed <= *stories)
		}
		if done%progressInterval == 0 {
			t.Logf("%d of %d scenarios in %s; %d failed", done, count, time.Since(began).Round(time.Second), failed)
		}
	})
	t.Log(&sum)
	return &sum
}

// inParallel tries that many seeds on all cores, and returns when it is done.
func inParallel(t *testing.T, count uint64, try func(t *testing.T, seed uint64)) {
	var started atomic.Uint64
	t.Run("cores", func(t *testing.T) {
		for worker := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint(worker), func(t *testing.T) {
				t.Parallel()
				for number := started.Add(1); number <= count; number = started.Add(1) {
					try(t, *firstSeed+number-1)
				}
			})
		}
	})
}

func report(tr *trial, candidate controller, shrunk bool) {
	l := tr.losses[0]
	if shrunk {
		tr, l = shrink(tr, candidate, l)
	}
	tr.t.Errorf("-seed=%d -scenarios=1: %s", tr.scenario.seed, story(tr, l))
}
