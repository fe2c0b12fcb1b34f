package differential

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var (
	scenarios    = flag.Int("scenarios", 252, "the number of closed-loop scenarios")
	scenarioSeed = flag.Uint64("scenario-seed", 1, "the seed of the closed-loop scenarios")
)

// cost is the outcome of one scenario or more.
type cost struct{ over, replicaTime time.Duration }

func (c cost) plus(d cost) cost { return cost{c.over + d.over, c.replicaTime + d.replicaTime} }

func (c cost) String() string {
	return fmt.Sprintf("%s over target and %s of replicas", c.over, c.replicaTime)
}

func costOf(course []moment) (c cost) {
	for _, m := range course {
		c = c.plus(cost{time.Duration(oneIf(m.over())) * tick, time.Duration(m.pods) * tick})
	}
	return c
}

// loadAboveTarget sums, over all ticks, the load that the serving pods bear beyond their target.
func loadAboveTarget(course []moment) (sum float64) {
	for _, m := range course {
		sum += max(0, m.load-podTarget) * float64(max(1, m.serving))
	}
	return sum
}

func sideBySide(stock, ours []moment) string {
	var text strings.Builder
	for i := range stock {
		if i == 0 || stock[i] != stock[i-1] || ours[i] != ours[i-1] {
			fmt.Fprintf(&text, "%7s  stock %s  ours %s\n", time.Duration(i)*tick, stock[i], ours[i])
		}
	}
	return text.String()
}

func (m moment) String() string {
	return fmt.Sprintf("spec %2d, %2d of %2d pods serve at %3.0f", m.spec, m.serving, m.pods, m.load)
}

func (s scenario) run(t *testing.T, controller func() *side) (course []moment) {
	synctest.Test(t, func(*testing.T) { course = s.simulate(controller()) })
	return course
}

// headStart returns how much less time stock may spend over target, for the reason in docs/differences.md.
func (s scenario) headStart(t *testing.T, stock, ours []moment) time.Duration {
	canOvershoot := s.Incident == badSample || s.Incident == rollingUpdate || s.hasCanary()
	if !canOvershoot || !stockHadSpareReplicas(stock, ours) {
		return 0
	}
	// They are worth no more than the time that stock itself needs to follow the load without them.
	plain := s
	plain.Incident = nothing
	return costOf(plain.run(t, newStock)).over
}

// stockHadSpareReplicas reports whether stock had more than were needed when the load rose.
func stockHadSpareReplicas(stock, ours []moment) bool {
	for i := range len(ours) - 1 {
		if !ours[i].over() && ours[i+1].over() && stock[i].spec > ours[i].spec {
			return true
		}
	}
	return false
}

// TestClosedLoop judges the rules by their outcome: how long serving pods are over target, and what the pods cost.
func TestClosedLoop(t *testing.T) {
	stockCost, ourCost := map[string]cost{}, map[string]cost{}
	headStarts := map[incident]int{}
	for i := range *scenarios {
		s := newScenario(*scenarioSeed, i)
		stock, ours := s.run(t, newStock), s.run(t, newOurs)
		for _, row := range s.rows() {
			stockCost[row], ourCost[row] = stockCost[row].plus(costOf(stock)), ourCost[row].plus(costOf(ours))
		}
		excess := costOf(ours).over - costOf(stock).over
		switch {
		case excess <= 0:
		case excess <= s.headStart(t, stock, ours):
			headStarts[s.Incident]++
		case s.Incident == nanSamples && loadAboveTarget(ours) < loadAboveTarget(stock):
			// Stock takes NaN for a number, so its window goes on with a scale-up, and then it drops to the minimum.
			headStarts[s.Incident]++
		default:
			t.Errorf("scenario %d is over target for %s longer than under stock: %+v\n%s", i, excess, s, sideBySide(stock, ours))
		}
	}

	t.Logf("%d scenarios; those in which stock was over target for less time by a head start: %v", *scenarios, headStarts)
	t.Logf("%-20s %21s %21s", "", "seconds over target", "replica-seconds")
	for _, row := range slices.Sorted(maps.Keys(stockCost)) {
		stock, ours := stockCost[row], ourCost[row]
		t.Logf("%-20s %10.0f %10.0f %10.0f %10.0f", row, stock.over.Seconds(), ours.over.Seconds(), stock.replicaTime.Seconds(), ours.replicaTime.Seconds())
	}
	for _, row := range []string{dividingRow, memoryRow} {
		if stock, ours := stockCost[row], ourCost[row]; ours.over > stock.over || ours.replicaTime > stock.replicaTime {
			t.Errorf("%s: stock costs %v, and ours %v", row, stock, ours)
		}
	}
}

const dividingRow, memoryRow = "Load that divides", "Memory"

// rows names the totals that the scenario adds to.
func (s scenario) rows() []string {
	if s.Signal == memorySignal {
		return []string{memoryRow}
	}
	return []string{dividingRow, string(s.Incident)}
}
