package trouble

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// busyMinutes has a load that rises and falls, and two troubles that do no harm.
func busyMinutes() scenario {
	web := group{
		name: "web", size: 2, kind: deployment, startup: 15 * time.Second, metrics: []metricKind{cpu}, min: 1, max: 20, noise: 0.01,
		load: []loadStep{{replicas: 2}, {at: 30 * time.Second, replicas: 12}, {at: 4 * time.Minute, replicas: 2}},
	}
	return scenario{seed: 1, length: 15 * time.Minute, adapterLatency: 10 * time.Millisecond, fleet: []group{web}, troubles: []trouble{
		{kind: watchStalls, subject: "crds", from: time.Minute, until: 2 * time.Minute, share: 1, level: 1},
		{kind: metricsSlow, delay: time.Second, from: time.Minute, until: 5 * time.Minute, share: 1, level: 1},
	}}
}

func stockWithoutStatus(w *world) (stop func()) {
	w.Intercept = func(ctx context.Context, verb virtual.Verb, name string) error {
		if verb == virtual.WriteStatus {
			return errors.New("no status is written")
		}
		return w.intercept(ctx, verb, name)
	}
	return defaultFlags.start(w)
}

func stockWith(period, window time.Duration) controller {
	flags := defaultFlags
	flags.period, flags.window = period, window
	return flags.start
}

func TestJudgeFindsEachKindOfLoss(t *testing.T) {
	for m, candidate := range map[measure]controller{
		overload:     stockWith(time.Minute, defaultWindow),
		replicaTime:  stockWith(defaultPeriod, defaultWindow+2*time.Minute),
		recovery:     stockWith(defaultPeriod, defaultWindow+time.Minute),
		untrueStatus: stockWithoutStatus,
	} {
		losses := judge(t, busyMinutes(), candidate).losses
		if !slices.ContainsFunc(losses, func(l loss) bool { return l.measure == m }) {
			t.Errorf("no loss on %s in %v", m, losses)
		}
	}
}

// oursInHalfOfItsRuns never starts in the others.
func oursInHalfOfItsRuns(w *world) (stop func()) {
	if w.luck("starts", 0) < 0.5 {
		return func() {}
	}
	return ours(w)
}

func TestJudgeFailsAControllerThatSometimesNeverStarts(t *testing.T) {
	var sum totals
	inParallel(t, 20, func(t *testing.T, seed uint64) { sum.add(judge(t, generate(seed), oursInHalfOfItsRuns)) })
	if sum.failed == 0 || !slices.Contains(sum.worse(), overload) {
		t.Errorf("it passes: %s", &sum)
	}
}

func TestTotalsFailAControllerThatIsAlwaysALittleLate(t *testing.T) {
	var sum totals
	inParallel(t, *scenarios, func(t *testing.T, seed uint64) {
		// The totals take only the first round.
		tr := &trial{t: t, scenario: generate(seed)}
		tr.playRound(oursWithPeriod(25 * time.Second))
		sum.add(tr)
	})
	if !slices.Contains(sum.worse(), overload) {
		t.Errorf("it passes: %s", &sum)
	}
}

func TestLossShrinksToItsCause(t *testing.T) {
	tr := judge(t, busyMinutes(), stockWithoutStatus)
	tr, l := shrink(tr, stockWithoutStatus, tr.losses[0])
	s := tr.scenario
	if web := s.fleet[0]; len(s.troubles) > 0 || web.size > 1 || len(web.load) > 1 {
		t.Errorf("more is left than one idle workload:\n%s", s)
	}
	if told := story(tr, l); !strings.Contains(told, "status has: "+string(wrongCount)) {
		t.Errorf("the story does not show the loss:\n%s", told)
	}
}

// moments has a tick for each digit, with that many replicas where one is needed. An x is a tick of outage at 9.
func moments(digits string) (seen timeline) {
	for _, digit := range digits {
		m := moment{replicas: digit - '0', oversized: digit != '1'}
		if digit == 'x' {
			m.replicas, m.inOutage = 9, true
		}
		seen = append(seen, m)
	}
	return seen
}

func TestOutageExcusesOneWindowAndNoMore(t *testing.T) {
	const window = 6 * tick
	for _, c := range []struct{ name, stock, candidate, wantBar string }{
		{"long", "99995111111111", "9xxx9999999999", "99999999995111"},
		{"short", "99995111111111", "99xx9999999999", "99995111111111"},
		{"broken", "99995111111111", "xx9xx9xx999999", "99995111111111"},
	} {
		bar := withOutageHolds(moments(c.stock), moments(c.candidate), window)
		if got, want := scoreOf(bar, 0), scoreOf(moments(c.wantBar), 0); got[replicaTime] != want[replicaTime] || got[recovery] > want[recovery] {
			t.Errorf("after a %s outage the bar is %v, want %v", c.name, got, want)
		}
	}
}
