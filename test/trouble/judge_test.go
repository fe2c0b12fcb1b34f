package trouble

import (
	"fmt"
	"slices"
	"time"
)

// measure is something that a user feels, of which less is better.
type measure int

const (
	overload measure = iota
	replicaTime
	recovery
	untrueStatus
	measures
)

func (m measure) String() string {
	return [measures]string{"time overloaded", "replica-time", "time to recover", "time with an untrue status"}[m]
}

// score has each measure of one HPA in one run, or the sums for several.
type score [measures]time.Duration

func (s score) plus(other score) score {
	for m := range s {
		s[m] += other[m]
	}
	return s
}

// scoreOf counts a recovery from the end of the trouble until the workload is first neither overloaded nor oversized
// for a whole period. One that only passes through that state has not recovered.
func scoreOf(moments timeline, troubleEnds time.Duration) (s score) {
	recovered := false
	for i, m := range moments {
		s[replicaTime] += time.Duration(m.replicas) * tick
		if m.overloaded {
			s[overload] += tick
		}
		if m.untruth != "" {
			s[untrueStatus] += tick
		}
		if time.Duration(i)*tick < troubleEnds {
			continue
		}
		period := moments[i:min(len(moments), i+int(defaultPeriod/tick))]
		recovered = recovered || !slices.ContainsFunc(period, func(m moment) bool { return m.overloaded || m.oversized })
		if !recovered {
			s[recovery] += tick
		}
	}
	return s
}

// replicaShareMargin is the share of stock's replica-time that is allowed on top of the margin of one period.
const replicaShareMargin = 0.05

// marginOf is what being one period later than stock can cost. Controllers that sync at different moments cannot be told apart more finely.
func marginOf(stock timeline, period time.Duration) score {
	var highest int32
	for _, m := range stock {
		highest = max(highest, m.replicas)
	}
	share := time.Duration(replicaShareMargin * float64(scoreOf(stock, 0)[replicaTime]))
	return score{overload: period, replicaTime: time.Duration(highest)*period + share, recovery: period, untrueStatus: period}
}

// worseOf has at each moment the worse of the two.
func worseOf(a, b timeline) timeline {
	worse := make(timeline, len(a))
	for i := range a {
		worse[i] = moment{
			replicas: max(a[i].replicas, b[i].replicas), untruth: max(a[i].untruth, b[i].untruth),
			overloaded: a[i].overloaded || b[i].overloaded, oversized: a[i].oversized || b[i].oversized,
		}
	}
	return worse
}

// withNeededReplicas returns the bar with as many of the candidate's replicas as the load has asked for within the HPA's scale-down window.
// Those are no waste, though stock may rest below them within its tolerance, or may never have reached them.
func withNeededReplicas(bar, candidate timeline, window time.Duration) timeline {
	bar = slices.Clone(bar)
	for i, m := range candidate {
		if m.replicas <= bar[i].replicas {
			continue
		}
		for _, recent := range candidate[max(0, i-int(window/tick)) : i+1] {
			bar[i].replicas = max(bar[i].replicas, min(m.replicas, recent.needed))
		}
	}
	return bar
}

// comparison is one run of the candidate beside one of stock.
type comparison struct {
	// bar is stock's score without what luck gave it.
	candidate, stock, bar, margin score
}

func (c comparison) plus(other comparison) comparison {
	return comparison{c.candidate.plus(other.candidate), c.stock.plus(other.stock), c.bar.plus(other.bar), c.margin.plus(other.margin)}
}

// grossMargins is how many margins make a loss or a gain that no phase explains.
const grossMargins = 4

// loses reports whether the candidate is worse by more than that many margins, with no gain on overload to show for it.
func (c comparison) loses(m measure, margins time.Duration) bool {
	gainsOnOverload := c.candidate[overload] < c.stock[overload]-grossMargins*c.margin[overload]
	return c.candidate[m] > c.bar[m]+margins*c.margin[m] && !gainsOnOverload
}

// loss is a measure on which an HPA, or a whole group, is worse off than under stock.
type loss struct {
	group *group
	// hpas has one name, or those of the group.
	hpas    []string
	measure measure
	// run is the candidate's run that shows the loss, and closest compares it with the worst of stock's.
	run     int
	closest comparison
	// always is set if each run of the candidate loses.
	always bool
}

func (l loss) String() string {
	subject := l.hpas[0]
	if len(l.hpas) > 1 {
		subject = "the average of " + l.group.name
	}
	each := func(s score) time.Duration { return (s[l.measure] / time.Duration(len(l.hpas))).Round(time.Second) }
	return fmt.Sprintf("%s loses on %s: %s, against stock's %s at worst", subject, l.measure, each(l.closest.candidate), each(l.closest.bar))
}
