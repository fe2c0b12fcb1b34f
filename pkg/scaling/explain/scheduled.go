package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

func minimum(spec *decision.Spec) string { return bound("minReplicas", spec.Min, spec.MinSchedule()) }

func maximum(spec *decision.Spec) string { return bound("maxReplicas", spec.Max, spec.MaxSchedule()) }

func parked(spec *decision.Spec) string {
	return "schedule " + spec.MaxSchedule() + " parks the target at zero"
}

func bound(field string, replicas int32, schedule string) string {
	if schedule == "" {
		return fmt.Sprintf("%s is %d", field, replicas)
	}
	return fmt.Sprintf("%s is %d by schedule %s", field, replicas, schedule)
}

var scheduledMinimum = regexp.MustCompile(`minReplicas is (\d+) by schedule `)

// ScheduledMinimum returns the minimum that a schedule gave at the time of the status, or 0. A stock API server stores
// no decision, and the minimum may then have been as high as the count.
func ScheduledMinimum(status *Status) int32 {
	if status.LastScaleDecision == nil {
		return status.DesiredReplicas
	}
	found := scheduledMinimum.FindStringSubmatch(status.LastScaleDecision.Message)
	if found == nil {
		return 0
	}
	replicas, _ := strconv.ParseInt(found[1], 10, 32)
	return min(int32(replicas), status.DesiredReplicas)
}

// scheduledBounds tells of the bounds that a schedule gives and no constraint names, since the spec shows others.
func scheduledBounds(d *decision.Decision) string {
	if d.Obstacle == hpav2.ReasonParked {
		return ""
	}
	constrains := func(kind hpav2.ConstraintType) bool {
		return slices.ContainsFunc(d.Constraints, func(c decision.Constraint) bool { return c.Type == kind })
	}
	var parts []string
	if d.Spec.MinSchedule() != "" && !constrains(hpav2.ConstraintMinReplicas) {
		parts = append(parts, minimum(d.Spec))
	}
	if d.Spec.MaxSchedule() != "" && !constrains(hpav2.ConstraintMaxReplicas) {
		parts = append(parts, maximum(d.Spec))
	}
	return strings.Join(parts, "; ")
}
