package trouble

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// shrink simplifies a scenario for as long as the same group loses on the same measure.
func shrink(t *testing.T, s scenario, candidate controller, l loss) (scenario, loss) {
	for progress := true; progress; {
		progress = false
		for next := 0; next < len(simpler(s)); {
			smaller := simpler(s)[next]
			losses := judge(t, smaller, candidate, rounds)
			same := slices.IndexFunc(losses, func(other loss) bool { return other.group == l.group && other.measure == l.measure })
			if same < 0 {
				next++
				continue
			}
			s, l, progress = smaller, losses[same], true
		}
	}
	return s, l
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
func story(t *testing.T, s scenario, candidate controller, l loss) string {
	name := l.subject
	if name == l.group {
		g := s.fleet[slices.IndexFunc(s.fleet, func(g group) bool { return g.name == l.group })]
		name = g.nameOf(g.first + g.size/2)
	}
	phase := phaseOf(s.seed, 0)
	return fmt.Sprintf("%s\n%s\n%s under stock:%s\n%s under ours:%s", l, s,
		name, run(t, s, stock(defaultPeriod, defaultWindow), phase)[name], name, run(t, s, candidate, phase)[name])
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
