package explain

import (
	"fmt"
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
)

var patternSources = map[time.Duration]string{
	time.Hour:     "at this minute in the last %d hours",
	forecast.Day:  "at this time of day in the last %d days",
	forecast.Week: "at this time of the week in the last %d weeks",
}

// expectation explains a LookAhead. It has no demand and no time of day, which would change while the decision does not.
func expectation(d *decision.Decision) string {
	e := d.LookAhead
	return fmt.Sprintf("look-ahead expects %s to need %s within %.0fs, from how it rose %s", MetricName(&d.Spec.Metrics[e.Metric]),
		plaintext.Count(e.Replicas, "replica"), d.Spec.LookAhead.Seconds(), fmt.Sprintf(patternSources[e.Period], e.Repeats))
}

func looksAhead(d *decision.Decision) bool {
	return slices.ContainsFunc(d.Constraints, func(c decision.Constraint) bool { return c.Type == hpav2.ConstraintLookAhead })
}

// lookAheadLimits says what keeps look-ahead from doing all that was asked of it.
func lookAheadLimits(d *decision.Decision) []string {
	e := d.LookAhead
	if e == nil {
		return nil
	}
	if !e.HasMetric() {
		return []string{"look-ahead has no metric to learn from, since it cannot use memory or a Value target"}
	}
	var limits []string
	if e.Learning {
		limits = append(limits, "look-ahead is still learning, and needs 2 days of load for a daily pattern")
	}
	if d.Spec.LoadNotStored != "" {
		limits = append(limits, "the load's history is kept in memory only: "+d.Spec.LoadNotStored)
	}
	return limits
}
