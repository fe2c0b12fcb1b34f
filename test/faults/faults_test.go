// Package faults breaks a running control plane. A proxy in front of each manager records its
// lease writes, samples and scale writes, and the rules in model_test.go judge that record.
package faults

import (
	"flag"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

var (
	seed   = flag.Uint64("seed", 1, "fixes the order of faults, their timing and the demands")
	rounds = flag.Int("rounds", 1, "how often each fault is injected")
)

// A fault strikes a converged world. It flips the demand, and returns once it has been repaired.
type fault struct {
	name   string
	inject func(*testing.T, *world)
}

// A suite is a cluster and the faults that strike it, one after another.
type suite struct {
	name     string
	managers []localcluster.ManagerOptions
	faults   []fault
}

var (
	ours      = localcluster.ManagerOptions{}
	stock     = localcluster.ManagerOptions{Build: localcluster.Stock}
	releasing = localcluster.ManagerOptions{Flags: []string{"--feature-gates=ControllerManagerReleaseLeaderElectionLockOnExit=true"}}
)

var suites = []suite{
	// Each fault here hands the lease over, so stock and ours both lead and both stand by.
	{"beside stock", []localcluster.ManagerOptions{stock, ours}, []fault{
		{"leader killed", killLeader},
		{"leader stopped", stopLeader},
	}},
	{"leadership", []localcluster.ManagerOptions{ours, ours}, []fault{
		{"leader killed", killLeader},
		{"leader paused past its lease", pauseLeader},
		{"crash between scale and status", crashAfterScaleWrite},
	}},
	{"control plane", []localcluster.ManagerOptions{releasing, releasing}, []fault{
		{"leader releases its lease", stopLeader},
		{"API server restarted", restartAPIServer},
		{"etcd restarted", restartEtcd},
	}},
	{"requests", []localcluster.ManagerOptions{ours}, []fault{
		{"stale watches", freezeWatches},
		{"broken watches", cutWatches},
		{"too many requests", throttle},
		{"conflicts", causeConflicts},
	}},
	{"metrics", []localcluster.ManagerOptions{ours}, []fault{
		{"down", dropMetrics},
		{"slow", delayMetrics},
		{"garbled", garbleMetrics},
	}},
}

func TestFaults(t *testing.T) {
	t.Logf("-seed=%d -rounds=%d", *seed, *rounds)
	// Suites mostly wait, so all run at once, beyond the limit of t.Parallel.
	var running sync.WaitGroup
	for i, s := range suites {
		running.Go(func() {
			t.Run(s.name, func(t *testing.T) { s.run(t, rand.New(rand.NewPCG(*seed, uint64(i)))) })
		})
	}
	running.Wait()
}

func (s suite) run(t *testing.T, random *rand.Rand) {
	w := newWorld(t, random, s.managers)
	checked := 0
	for range *rounds {
		for _, i := range random.Perm(len(s.faults)) {
			passed := t.Run(s.faults[i].name, func(t *testing.T) {
				defer func() { checked = w.judge(t, checked) }()
				s.faults[i].inject(t, w)
				w.converge(t)
			})
			if !passed {
				return
			}
		}
	}
}

// judge checks the events from an index on, and returns the index at which it stopped.
func (w *world) judge(t *testing.T, from int) int {
	all := w.journal.history()
	for _, violation := range all.violations(from) {
		t.Error(violation)
	}
	for _, direction := range []int32{-1, +1} {
		if !slices.ContainsFunc(all[from:], func(e event) bool { return e.kind == scaled && (e.to-e.from)*direction > 0 }) {
			t.Errorf("no scale write in direction %+d was recorded, so the rules were not put to the test", direction)
		}
	}
	if t.Failed() {
		for _, e := range all[from:] {
			t.Log(e)
		}
	}
	return len(all)
}
