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

const progressInterval = 250

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first scenario")
	scenarios = flag.Uint64("scenarios", 150, "how many scenarios to run")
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

func TestNeverWorseThanStock(t *testing.T) { expectNoLoss(t, ours, *scenarios) }

// The judge is fair if stock, at other phases, does not lose to itself.
func TestStockIsNeverWorseThanItself(t *testing.T) {
	expectNoLoss(t, defaultFlags.start, *scenarios/3)
}

// expectNoLoss runs the scenarios on all cores. With -v it shows its progress.
func expectNoLoss(t *testing.T, candidate controller, count uint64) {
	var started atomic.Uint64
	var sum totals
	began := time.Now()
	t.Cleanup(func() { t.Log(&sum) })
	for worker := range runtime.GOMAXPROCS(0) {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			for number := started.Add(1); number <= count; number = started.Add(1) {
				tr := judge(t, generate(*firstSeed+number-1), candidate)
				done, failed := sum.add(tr)
				if len(tr.losses) > 0 {
					report(tr, candidate, failed <= *stories)
				}
				if done%progressInterval == 0 {
					t.Logf("%d of %d scenarios in %s; %d failed", done, count, time.Since(began).Round(time.Second), failed)
				}
			}
		})
	}
}

func report(tr *trial, candidate controller, shrunk bool) {
	l := tr.losses[0]
	if shrunk {
		tr, l = shrink(tr, candidate, l)
	}
	tr.t.Errorf("-seed=%d -scenarios=1: %s", tr.scenario.seed, story(tr, l))
}
