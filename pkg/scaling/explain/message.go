package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

const nameLimit = 253

// Message tells a decision in one line: what was asked for, what changed that, and what else an operator should know.
// It holds no metric value, so it stays the same while the decision does.
func Message(r decision.Result) string {
	d := r.Decision
	// What the user has to mend comes first, where no limit on length cuts it.
	parts := slices.Concat([]string{pause(r)}, d.Spec.Problems, []string{opening(d)})
	for _, c := range d.Constraints {
		parts = append(parts, explainConstraint(d, c))
	}
	if d.NoHistory && d.FromMetrics() && d.Desired != d.Current {
		parts = append(parts, "earlier syncs are not known, so a window or a policy may still hold the count")
	}
	parts = append(parts, scheduledBounds(d), warmingPods(d), atFallback(d), refusal(r), invalidMetrics(d), shortage(d), unownedPods(d))
	for i := range d.Proposals {
		if note := d.Proposals[i].Note; note != "" {
			parts = append(parts, MetricName(&d.Spec.Metrics[i])+": "+note)
		}
	}
	parts = append(parts, lookAheadLimits(d)...)
	return plaintext.Fit(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; "), textLimit)
}

func opening(d *decision.Decision) string {
	switch {
	case d.Obstacle == hpav2.ReasonTargetUnavailable:
		return "the target's scale cannot be read: " + d.Detail
	case d.Obstacle == hpav2.ReasonParked:
		return parked(d.Spec)
	case d.Obstacle == hpav2.ReasonScalingDisabled && d.Spec.Min == 0:
		return "the target is at zero, but no ScaledToZero condition shows that this HPA put it there, " +
			"as after a restore from a backup or a scale to zero by hand; scale the target to 1 to resume autoscaling"
	case d.Obstacle == hpav2.ReasonScalingDisabled:
		return "someone else scaled the target to zero, as KEDA does while a workload is idle; autoscaling resumes when it has replicas again"
	case d.Detail != "":
		return d.Detail
	case d.Selected != nil:
		return Recommendation(d)
	case len(d.Proposals) > 0:
		return "no metric is valid; " + Problem(d, &d.Proposals[0])
	default:
		return "the target has " + plaintext.Count(d.Current, "replica")
	}
}

// MetricName names a metric in a message.
func MetricName(m *decision.Metric) string {
	name := plaintext.Clean(m.Name, nameLimit)
	switch m.Type {
	case autoscalingv2.ResourceMetricSourceType:
		return name
	case autoscalingv2.ContainerResourceMetricSourceType:
		return name + " of container " + plaintext.Clean(m.Container, nameLimit)
	default:
		return strings.ToLower(string(m.Type)) + " metric " + name
	}
}

// Problem names an invalid metric and says what is wrong with it.
func Problem(d *decision.Decision, p *decision.Proposal) string {
	return MetricName(&d.Spec.Metrics[p.Index]) + ": " + p.Problem
}

// Recommendation says what the selected metric asks for.
func Recommendation(d *decision.Decision) string {
	m, p := &d.Spec.Metrics[d.Selected.Index], d.Selected
	name := MetricName(m)
	switch {
	case p.Because != "":
		return name + " " + p.Because
	case p.Reason == hpav2.MetricWithinTolerance:
		return name + " is within tolerance of its target"
	case p.Reason != hpav2.MetricDamped:
		return name + " asks for " + plaintext.Count(p.Replicas, "replica")
	case p.Warming > 0:
		return heldByWarmUp(name, p)
	case p.Above && p.Unready+p.Missing > 0:
		return fmt.Sprintf("%s is above target, but the count stays at %d to wait for %s", name, p.Replicas, unmeasured(p))
	case p.Above:
		return fmt.Sprintf("%s is above target, but the %s asked for would carry the load", name, plaintext.Count(p.Replicas, "replica"))
	default:
		return fmt.Sprintf("%s is below target, but the count stays at %d because of %s without a sample", name, p.Replicas, plaintext.Count(p.Missing, "pod"))
	}
}

func unmeasured(p *decision.Proposal) string {
	var groups []string
	if p.Unready > 0 {
		groups = append(groups, plaintext.Count(p.Unready, "unready pod"))
	}
	if p.Missing > 0 {
		groups = append(groups, plaintext.Count(p.Missing, "pod")+" without a sample")
	}
	return strings.Join(groups, " and ")
}

var holdOrigins = map[decision.Origin]string{
	decision.FromCreation:  ", a hold that began when this HPA was first synced",
	decision.FromRestart:   ", a hold that began when the controller manager restarted or changed leader",
	decision.FromNewTarget: ", a hold that began when the target changed",
	decision.FromPause:     ", a hold that began when the pause ended",
	decision.FromSchedule:  ", a hold that began when a schedule's minimum ended",
	decision.FromNativeHPA: ", a hold that began when the other controller scaled up",
	decision.FromOutage:    ", a hold that began again because syncs had failed for most of the window",
}

func explainConstraint(d *decision.Decision, c decision.Constraint) string {
	side, rules := "scale-down", d.Spec.Down
	if c.Lowers() {
		side, rules = "scale-up", d.Spec.Up
	}
	switch c.Type {
	case hpav2.ConstraintStabilization:
		held := fmt.Sprintf("holds %d", c.Replicas)
		if c.Unreached {
			held = fmt.Sprintf("asks for %d, as an earlier sync did", c.Replicas)
		} else if raises(d, c) {
			held = fmt.Sprintf("restores %d, which the target had within it", c.Replicas)
		}
		return fmt.Sprintf("the %s stabilization window %s%s%s", side, held, holdOrigins[c.Origin], boundAhead(d, c))
	case hpav2.ConstraintMinReplicas:
		return minimum(d.Spec)
	case hpav2.ConstraintMaxReplicas:
		return maximum(d.Spec)
	case hpav2.ConstraintLookAhead:
		return expectation(d)
	case hpav2.ConstraintFallback:
		return fallback(d)
	case hpav2.ConstraintInvalidMetrics:
		return fmt.Sprintf("scale-down is blocked at %d", c.Replicas)
	}
	switch {
	case rules.Select == autoscalingv2.DisabledPolicySelect:
		return side + " is disabled by selectPolicy"
	case !d.Spec.HasBehavior:
		return fmt.Sprintf("the default scale-up limit allows %d", c.Replicas)
	default:
		return fmt.Sprintf("the %s policy allows %d", side, c.Replicas)
	}
}

// raises reports whether c is a hold above both the recommendation and the current count.
func raises(d *decision.Decision, c decision.Constraint) bool {
	return c.Type == hpav2.ConstraintStabilization && c.Replicas > max(c.From, d.Current)
}

// boundAhead names the bound that will stop the count short of the recommendation once the hold ends.
func boundAhead(d *decision.Decision, hold decision.Constraint) string {
	switch asked := d.Selected.Replicas; {
	case asked < d.Spec.Min && d.Spec.Min <= hold.Replicas:
		return "; after it, " + minimum(d.Spec)
	case asked > d.Spec.Max && d.Spec.Max >= hold.Replicas:
		return "; after it, " + maximum(d.Spec)
	default:
		return ""
	}
}

func pause(r decision.Result) string {
	if r.Write != decision.Paused {
		return ""
	}
	text := "paused"
	if r.Spec.Pause == nil {
		text = fmt.Sprintf("a dry run while the native HPA %s has the same target", r.Spec.NativeHPA.Name)
	} else if until := r.Spec.Pause.Until; !until.IsZero() {
		text += " until " + until.UTC().Format(time.RFC3339)
	}
	if r.Desired == r.Current {
		return fmt.Sprintf("%s, and would stay at %d", text, r.Desired)
	}
	return fmt.Sprintf("%s, and would scale to %d", text, r.Desired)
}

func fallback(d *decision.Decision) string {
	metric := MetricName(&d.Spec.Metrics[d.FallbackCause.Index])
	return fmt.Sprintf("%s has been invalid for %s or more, so the fallback asks for %d", metric, d.Spec.Fallback.After, d.Spec.Fallback.Replicas)
}

// atFallback tells of a fallback that is no constraint, because the count has reached it.
func atFallback(d *decision.Decision) string {
	if !d.FallsBack || slices.ContainsFunc(d.Constraints, func(c decision.Constraint) bool { return c.Type == hpav2.ConstraintFallback }) {
		return ""
	}
	return fallback(d)
}

func refusal(r decision.Result) string {
	if r.Error == "" {
		return ""
	}
	return fmt.Sprintf("the target could not be scaled to %d: %s", r.Desired, r.Error)
}

func invalidMetrics(d *decision.Decision) string {
	invalid := d.Invalid()
	if len(invalid) == 0 || d.Selected == nil {
		return ""
	}
	verb := "are"
	if len(invalid) == 1 {
		verb = "is"
	}
	text := fmt.Sprintf("%d of %d metrics %s invalid", len(invalid), len(d.Proposals), verb)
	if invalid[0].Index >= hpav2.MaxDecisionMetrics {
		text += " (" + Problem(d, invalid[0]) + ")"
	}
	if d.Selected.Replicas == d.Current && d.Current > 0 {
		text += ", so the count cannot fall"
	}
	return text
}

func unownedPods(d *decision.Decision) string {
	switch pods := d.Pods; {
	case pods == nil:
		return ""
	case lacksPermission(pods):
		return forbiddenOwner(pods)
	case pods.Unverified > 0:
		return "the owner of " + plaintext.Count(pods.Unverified, "pod") + " could not be read"
	case pods.NotOwned > 0 && d.Spec.Strategy != hpav2.OwnerReferences:
		return "this counts " + plaintext.Count(pods.NotOwned, "pod") + " that the target does not own"
	default:
		return ""
	}
}

func lacksPermission(pods *decision.Census) bool {
	return pods != nil && pods.Unverified > 0 && pods.ForbiddenOwner != ""
}

func forbiddenOwner(pods *decision.Census) string {
	return fmt.Sprintf("the owner of %s could not be read, because the controller has no permission to list %s", plaintext.Count(pods.Unverified, "pod"), pods.ForbiddenOwner)
}
