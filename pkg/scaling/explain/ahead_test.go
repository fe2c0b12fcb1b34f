package explain

import (
	"strings"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestLookAheadSaysWhatItExpectsAndKeepsToIt(t *testing.T) {
	const nine = 3*forecast.Day + 9*time.Hour
	spec := fixture.Spec("web", queue)
	spec.Behavior = fixture.Unhindered()
	in, history := inputFor(spec, 4, 4), decision.NewHistory(decision.FromCreation)
	in.Spec.LookAhead, in.Spec.Down.Window = 2*time.Minute, 5*time.Minute
	var status Status
	var messages []string
	for at := time.Duration(0); at < nine; at += 15 * time.Second {
		in.Now, in.Readings[0].Value = time.Unix(0, 0).Add(at), exact.Of(3900+int(at/time.Second%7))
		if at%forecast.Day/time.Hour == 9 {
			in.Readings[0].Value = exact.Of(11500)
		}
		in.Began = in.Now
		r := Report{Result: decision.Assume(decision.Decide(in, history), in.Now), HPASpec: &spec, Time: in.Now}
		history.Advance(in, r.Result)
		in.Replicas, in.StatusReplicas = r.Desired, r.Desired
		if at < nine-time.Hour {
			continue
		}
		if next := (Features{DecisionTrace: true}).Render(&status, r); next.LastScaleDecision != status.LastScaleDecision {
			status, messages = *next, append(messages, next.LastScaleDecision.Message)
		}
		if r.Rescaled() && !strings.HasPrefix(Rescale(r).Message, "New size: 12; reason: The load is expected to rise;") {
			t.Errorf("the event is %q", Rescale(r).Message)
		}
	}
	// The decision changes with the scale-up, and once more when the target has that count.
	const want = "external metric queue asks for 4 replicas; " +
		"look-ahead expects external metric queue to need 12 replicas within 120s, from how it rose at this time of day in the last 3 days"
	if len(messages) != 3 || messages[2] != want {
		t.Errorf("got %q, want three that end with %q", messages, want)
	}
}

func TestLookAheadSaysWhatItLacks(t *testing.T) {
	in := inputFor(fixture.Spec("web", queue), 4, 4)
	in.Spec.LookAhead, in.Spec.LoadNotStored = time.Minute, "the CRD is not installed"
	expectMessage(t, in, decision.NewHistory(decision.FromCreation), "external metric queue is within tolerance of its target; "+
		"look-ahead is still learning, and needs 2 days of load for a daily pattern; the load's history is kept in memory only: the CRD is not installed")

	in = inputFor(fixture.Spec("web", fixture.External("latency", fixture.Value("1"))), 4, 1)
	in.Spec.LookAhead = time.Minute
	expectMessage(t, in, nil, "external metric latency is within tolerance of its target; "+
		"look-ahead has no metric to learn from, since it cannot use memory or a Value target")
}
