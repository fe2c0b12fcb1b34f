package trouble

import (
	"fmt"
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

// score has each measure of one HPA in one run.
type score [measures]time.Duration

const (
	// timeMargin is one period. Two controllers that sync at different moments cannot be told apart more finely.
	timeMargin = defaultPeriod
	// The margin for replica-time is this share of stock's, and one replica for a minute.
	replicaShareMargin = 0.05
	replicaTimeMargin  = time.Minute
)

// scoreOf counts a recovery from the end of the trouble until the workload is first neither overloaded nor oversized.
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
		recovered = recovered || !m.overloaded && !m.oversized
		if !recovered {
			s[recovery] += tick
		}
	}
	return s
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

// reference is what one run of stock sets as the bar.
type reference struct {
	// actual is stock's score, and unlucky is that without what the trouble gave it by luck.
	actual, unlucky score
}

// loses reports whether a score is worse than the reference by more than the margin, with no gain on overload to show for it.
func (r reference) loses(s score, m measure) bool {
	margin := timeMargin
	if m == replicaTime {
		margin = replicaTimeMargin + time.Duration(replicaShareMargin*float64(r.unlucky[m]))
	}
	gainsOnOverload := s[overload] < r.actual[overload]-timeMargin
	return s[m] > r.unlucky[m]+margin && !gainsOnOverload
}

// record is the scores of one HPA, or the averages of one group, over all rounds.
type record struct {
	candidate []score
	stock     []reference
}

// alwaysLoses reports whether each run of the candidate loses to each run of stock, so that no choice of phases explains it.
func (r *record) alwaysLoses(m measure) bool {
	for _, s := range r.candidate {
		for _, bar := range r.stock {
			if !bar.loses(s, m) {
				return false
			}
		}
	}
	return true
}

// loss is a measure on which an HPA, or a group on average, is worse off than under stock.
type loss struct {
	subject string
	group   string
	measure measure
	// These are the candidate's best run and stock's worst.
	candidate, stock time.Duration
}

func (r *record) lossOn(m measure, subject, group string) loss {
	l := loss{subject: subject, group: group, measure: m, candidate: r.candidate[0][m]}
	for _, s := range r.candidate {
		l.candidate = min(l.candidate, s[m])
	}
	for _, bar := range r.stock {
		l.stock = max(l.stock, bar.unlucky[m])
	}
	return l
}

func (l loss) String() string {
	return fmt.Sprintf("%s loses on %s: %s at best, against stock's %s at worst", l.subject, l.measure, l.candidate.Round(time.Second), l.stock.Round(time.Second))
}
