package decision

import (
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
)

// spare follows the pods that look-ahead adds, for as long as the load does not need them.
//
// A pod uses something even while idle, so adding pods raises the total. If that were learned, look-ahead would expect
// the rise that it causes. So whatever the total gains as those pods join it is taken to be their cost, and not demand.
type spare struct {
	// awaited pods have been asked for and are not in the total yet. joined pods are.
	awaited, joined int32
	// cost is what the total gained as they joined. It is negative if the work fell meanwhile.
	cost float64
	// before is the total when the first was asked for.
	before float64
	// last is the latest measurement.
	last demand
	// leastUse bounds a pod's cost, so that a rise which comes just as the pods join is still learned.
	// No pod uses more while idle than it does with a share of the work.
	leastUse dailyLow
}

// dailyLow is the lowest value of today and yesterday.
type dailyLow struct {
	day           int64
	today, lowest float64
}

func (l *dailyLow) add(now time.Time, value float64) {
	switch day := now.Unix() / int64(forecast.Day/time.Second); day {
	case l.day:
		l.today, l.lowest = min(l.today, value), min(l.lowest, value)
	case l.day + 1:
		*l = dailyLow{day, value, min(l.today, value)}
	default:
		*l = dailyLow{day, value, value}
	}
}

// after returns what is spare after a measurement, of a target that has that many replicas.
func (s spare) after(now time.Time, d demand, replicas int32) spare {
	if d.pods == 0 {
		return spare{last: d}
	}
	switch more := d.pods - s.last.pods; {
	case more > 0:
		ours := min(more, s.awaited)
		s.cost += (d.total - s.last.total) * float64(ours) / float64(more)
		s.awaited -= ours
		s.joined += ours
	case more < 0 && s.joined > 0:
		left := max(0, s.joined+more)
		s.cost *= float64(left) / float64(s.joined)
		s.joined = left
	}
	s.awaited = min(s.awaited, max(0, replicas-d.pods))
	s.last = d
	s.leastUse.add(now, d.total/float64(d.pods))
	s.cost = min(s.cost, float64(s.joined)*s.leastUse.lowest)
	if d.unneededPods() <= 0 {
		s.joined, s.cost = 0, 0
	}
	return s
}

// demand returns the last total, without the cost of the pods that are there only because look-ahead added them.
func (s spare) demand() float64 {
	d := s.last
	if s.cost <= 0 {
		return d.total
	}
	// Each pod that went would take its idle cost along, so more could go than the total suggests.
	idle := s.cost / float64(s.joined)
	couldGo := d.unneededPods() / max(0, 1-idle/d.perReplica)
	without := d.total - idle*min(couldGo, float64(s.joined))
	// While pods join, the samples of the others lag and overstate the cost. That must not be learned as a dip.
	return max(without, min(d.total, s.before))
}

// await notes pods that look-ahead has asked for.
func (s *spare) await(pods int32) {
	if s.awaited == 0 && s.joined == 0 {
		s.before = s.last.total
	}
	s.awaited += pods
}

// addedAhead returns how many replicas the decision adds that only look-ahead asks for.
func (d *Decision) addedAhead() int32 {
	for _, c := range d.Constraints {
		if c.Type == hpav2.ConstraintLookAhead {
			return max(0, d.Desired-max(d.Current, c.From))
		}
	}
	return 0
}
