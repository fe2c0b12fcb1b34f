package explain

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// These keep a decision under 32 KiB of JSON, whatever the names and errors hold.
const (
	textLimit = 1024
	// metricTextBudget is shared by the names, containers and messages of all the metrics.
	metricTextBudget = 19000
)

// trace renders status.lastScaleDecision. It returns previous if nothing but the time would differ.
func trace(previous *hpav2.ScaleDecision, r Report) *hpav2.ScaleDecision {
	t := &hpav2.ScaleDecision{
		ObservedGeneration: r.Generation,
		CurrentReplicas:    r.Current,
		DesiredReplicas:    r.Wanted(),
		Direction:          r.Direction(),
		Reason:             r.Reason(),
		Message:            Message(r.Result),
		Metrics:            traceMetrics(r.Decision),
	}
	if p := r.Selected; p != nil {
		m := &r.Spec.Metrics[p.Index]
		t.RecommendedReplicas = new(p.Replicas)
		t.SelectedMetric = &hpav2.SelectedMetric{
			Index: int32(p.Index), Type: m.Type, Name: plaintext.Fit(m.Name, nameLimit), Container: plaintext.Fit(m.Container, nameLimit),
		}
	}
	for _, c := range r.Constraints {
		t.Constraints = append(t.Constraints, traceConstraint(c))
	}
	if c := r.Pods; c != nil {
		t.Pods = &hpav2.PodSelection{Strategy: r.Spec.Strategy, Matched: c.Matched, NotOwned: c.NotOwned, UnknownOwner: c.UnknownOwner, Ready: c.Ready}
	}
	if previous != nil {
		t.LastTransitionTime = previous.LastTransitionTime
		if same(t, previous) {
			return previous
		}
	}
	t.LastTransitionTime = metav1.NewTime(r.Time)
	return t
}

// same compares two decisions as the API server would store them, with times to the second.
func same(a, b *hpav2.ScaleDecision) bool {
	x, errX := a.Marshal()
	y, errY := b.Marshal()
	return errX == nil && errY == nil && string(x) == string(y)
}

func traceConstraint(c decision.Constraint) hpav2.ScaleConstraint {
	traced := hpav2.ScaleConstraint{Type: c.Type, Replicas: c.Replicas}
	if c.Type == hpav2.ConstraintStabilization {
		// The API keeps whole seconds, and the hold must be over by then.
		traced.Until = new(metav1.NewTime(c.Until.Add(time.Second - 1).Truncate(time.Second)))
	}
	return traced
}

func traceMetrics(d *decision.Decision) []hpav2.MetricDecision {
	count := min(len(d.Proposals), hpav2.MaxDecisionMetrics)
	if count == 0 {
		return nil
	}
	traced := make([]hpav2.MetricDecision, count)
	budget := min(metricTextBudget/count, textLimit)
	for i := range traced {
		p, m, t := &d.Proposals[i], &d.Spec.Metrics[i], &traced[i]
		t.Type, t.Reason = m.Type, p.Reason
		t.Name, t.Container = plaintext.Fit(m.Name, budget/4), plaintext.Fit(m.Container, budget/4)
		switch {
		case p.Valid():
			t.ProposedReplicas = new(p.Replicas)
		case t.Container == "":
			t.Message = plaintext.Fit(p.Problem, budget*3/4)
		default:
			t.Message = plaintext.Fit(p.Problem, budget/2)
		}
		if p.Unready > 0 {
			t.UnreadyPods = new(p.Unready)
		}
		if p.Missing > 0 {
			t.MissingPods = new(p.Missing)
		}
	}
	return traced
}
