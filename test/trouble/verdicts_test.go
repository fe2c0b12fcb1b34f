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
	return stock(defaultPeriod, defaultWindow)(w)
}

func TestJudgeFindsEachKindOfLoss(t *testing.T) {
	for m, candidate := range map[measure]controller{
		overload:     stock(time.Minute, defaultWindow),
		replicaTime:  stock(defaultPeriod, defaultWindow+2*time.Minute),
		recovery:     stock(defaultPeriod, defaultWindow+time.Minute),
		untrueStatus: stockWithoutStatus,
	} {
		losses := judge(t, busyMinutes(), candidate, rounds)
		if !slices.ContainsFunc(losses, func(l loss) bool { return l.measure == m }) {
			t.Errorf("no loss on %s in %v", m, losses)
		}
	}
}

func TestLossShrinksToItsCause(t *testing.T) {
	s, l := shrink(t, busyMinutes(), stockWithoutStatus, loss{group: "web", measure: untrueStatus})
	if web := s.fleet[0]; len(s.troubles) > 0 || web.size > 1 || len(web.load) > 1 {
		t.Errorf("more is left than one idle workload:\n%s", s)
	}
	if told := story(t, s, stockWithoutStatus, l); !strings.Contains(told, "status has: "+string(wrongCount)) {
		t.Errorf("the story does not show the loss:\n%s", told)
	}
}
