package trouble

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// shrink simplifies a scenario for as long as the same group loses on the same measure.
func shrink(tr *trial, candidate controller, l loss) (*trial, loss) {
	for progress := true; progress; {
		progress = false
		for next := 0; next < len(simpler(tr.scenario)); {
			smaller := judge(tr.t, simpler(tr.scenario)[next], candidate)
			same := slices.IndexFunc(smaller.losses, func(other loss) bool { return other.group.name == l.group.name && other.measure == l.measure })
			if same < 0 {
				next++
				continue
			}
			tr, l, progress = smaller, smaller.losses[same], true
		}
	}
	return tr, l
}

// simpler returns the scenarios that lack one thing of s, with those that save the most time first.
func simpler(s scenario) (choices []scenario) {
	try := func(applies bool, change func(*scenario)) {
		if applies {
			smaller := s.clone()
			change(&smaller)
			choices = append(choices, smaller)
		}
	}
	for i, g := range s.fleet {
		half := g.size / 2
		try(len(s.fleet) > 1, func(s *scenario) { s.fleet = slices.Delete(s.fleet, i, i+1) })
		try(g.size > 2, func(s *scenario) { s.fleet[i].size = 1 })
		try(half > 0, func(s *scenario) { s.fleet[i].size = half })
		try(half > 0, func(s *scenario) { s.fleet[i].first, s.fleet[i].size = g.first+half, g.size-half })
	}
	for i, t := range s.troubles {
		try(true, func(s *scenario) { s.troubles = slices.Delete(s.troubles, i, i+1) })
		try(t.level < 1, func(s *scenario) { s.troubles[i].level = 1 })
		try(t.lowFor > 0, func(s *scenario) { s.troubles[i].lowFor = 0 })
		try(t.share < 1, func(s *scenario) { s.troubles[i].share = 1 })
		try(t.kind == noLeader && t.delay != 0, func(s *scenario) { s.troubles[i].delay = 0 })
	}
	for i, g := range s.fleet {
		try(g.period > 0, func(s *scenario) { s.fleet[i].period = 0 })
		try(len(g.metrics) > 1, func(s *scenario) { s.fleet[i].metrics = g.metrics[:1] })
		try(g.noise > 0, func(s *scenario) { s.fleet[i].noise = 0 })
		try(g.behavior != nil, func(s *scenario) { s.fleet[i].behavior = nil })
		try(g.ownedOnly, func(s *scenario) { s.fleet[i].ownedOnly = false })
		try(g.kind != deployment, func(s *scenario) { s.fleet[i].kind = deployment })
		try(g.warmUpCPU > 0, func(s *scenario) { s.fleet[i].warmUpCPU = 0 })
		for j := 1; j < len(g.load); j++ {
			try(true, func(s *scenario) { s.fleet[i].load = slices.Delete(s.fleet[i].load, j, j+1) })
		}
	}
	return choices
}

// story tells a loss, with one run of each controller.
func story(tr *trial, l loss) string {
	name := l.hpas[len(l.hpas)/2]
	m, from, until := mishapOf(tr.scenario)
	return fmt.Sprintf("%s\n%s\nthe chart's mishap, if it runs: %s, from %s to %s\n%s under stock:%s\n%s under ours:%s",
		l, tr.scenario, m, clock(from), clock(until), name, tr.stockRuns[0].actual[name], name, tr.candidateRuns[l.run][name])
}

func (moments timeline) String() string {
	return "\n  replicas:" + moments.changes(func(m moment) any { return m.replicas }) +
		"\n  overloaded:" + moments.changes(func(m moment) any { return m.overloaded }) +
		"\n  status has:" + moments.changes(func(m moment) any { return m.untruth.String() })
}

func (u untruth) String() string {
	if u == "" {
		return "the truth"
	}
	return string(u)
}

func (moments timeline) changes(field func(moment) any) string {
	changes := []string{fmt.Sprint(" ", field(moments[0]))}
	for i := 1; i < len(moments); i++ {
		if field(moments[i]) != field(moments[i-1]) {
			changes = append(changes, fmt.Sprintf("%v at %s", field(moments[i]), clock(time.Duration(i)*tick)))
		}
	}
	return strings.Join(changes, ", ")
}
