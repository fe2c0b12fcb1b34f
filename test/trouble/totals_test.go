package trouble

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
)

// totals sums up the first round of each trial, with no margin and no exception.
type totals struct {
	mu                      sync.Mutex
	trials, failed, excused int
	// These are the HPAs of small and of crowded fleets, and those that had a long outage with first samples that were right or too low.
	few, crowded, afterOutage, afterLowSamples sums
}

type sums struct {
	hpas             int
	candidate, stock score
}

func (s *sums) add(c comparison) {
	s.hpas++
	s.candidate, s.stock = s.candidate.plus(c.candidate), s.stock.plus(c.stock)
}

// add returns how many trials have ended, and how many of those have failed.
func (t *totals) add(tr *trial) (trials, failed int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trials++
	if len(tr.losses) > 0 {
		t.failed++
	}
	if tr.excused {
		t.excused++
	}
	for _, g := range tr.scenario.fleet {
		for _, name := range g.names() {
			t.addHPA(tr, &g, name)
		}
	}
	return t.trials, t.failed
}

func (t *totals) addHPA(tr *trial, g *group, name string) {
	s, candidate, stock := &tr.scenario, tr.candidateRuns[0][name], tr.stockRuns[0].actual[name]
	c := tr.compare(g, candidate, stock, stock)
	if isCrowded(s.seed) {
		t.crowded.add(c)
		return
	}
	t.few.add(c)
	switch {
	case len(longOutageEnds(candidate, g.downWindow())) == 0:
	case slices.ContainsFunc(s.troubles, func(cause trouble) bool { return cause.lowFor > 0 && cause.reaches(s.seed, g.name, name) }):
		t.afterLowSamples.add(c)
	default:
		t.afterOutage.add(c)
	}
}

// worse returns the measures on which all the HPAs together do worse than under stock.
// Overload must also hold for the small fleets alone, so that what is gained in crowds hides no lateness.
func (t *totals) worse() (worse []measure) {
	candidate, stock := t.few.candidate.plus(t.crowded.candidate), t.few.stock.plus(t.crowded.stock)
	for m := range measures {
		if candidate[m] > stock[m] || m == overload && t.few.candidate[m] > t.few.stock[m] {
			worse = append(worse, m)
		}
	}
	return worse
}

func (t *totals) String() string {
	lines := []string{
		fmt.Sprintf("%d of %d scenarios failed, and %d needed the exception for a long outage. Hours under stock, and under the candidate:", t.failed, t.trials, t.excused),
		fmt.Sprintf("\tHPAs\t%s\t%s\t%s\t%s", overload, replicaTime, recovery, untrueStatus),
		t.few.row("small fleets"),
		t.afterOutage.row("  after a long outage"),
		t.afterLowSamples.row("  after one that ends with low samples"),
		t.crowded.row("crowded fleets"),
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	_, _ = table.Write([]byte(strings.Join(lines, "\n")))
	_ = table.Flush()
	return text.String()
}

func (s sums) row(name string) string {
	row := fmt.Sprint(name, "\t", s.hpas)
	for m := range measures {
		row += fmt.Sprintf("\t%.1f, %.1f", s.stock[m].Hours(), s.candidate[m].Hours())
	}
	return row
}
