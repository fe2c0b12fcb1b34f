package assess

import (
	"testing"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestADifferenceWithoutARuleIsNotCalledArithmetic(t *testing.T) {
	l := newLoop(fixture.External("latency", fixture.Value("100")), 25, 50, nil)
	l.sync(0.56)
	l.in.Replicas = 25
	e := l.subject()
	// 25 times 0.56 is 14, and a little more in floats.
	for theirs, want := range map[int32]rule{15: arithmetic, 20: unexplained} {
		c := &comparison{Assessment: e, ours: answerOf(e.d), theirs: stock.Answer{Replicas: theirs}}
		if got := c.lastResort(); c.ours.Replicas != 14 || got.name != want.name {
			t.Errorf("%d against %d: got %q, want %q", c.ours.Replicas, theirs, got.name, want.name)
		}
	}
}
