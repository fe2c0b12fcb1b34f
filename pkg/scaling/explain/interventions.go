package explain

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// repeatWithin is how soon the same count must be set again to share an entry. A tool that resets it does so within minutes.
const repeatWithin = time.Hour

// LastCount is the count that this controller's last report left its target with. The status is no proof of that,
// since others can write it, and a restore takes it back. The zero value knows nothing.
type LastCount struct {
	Replicas int32
	Known    bool
	// Unanswered is set if a write from that count got no answer. It may be applied at any later time.
	Unanswered bool
}

// After returns what is known once a result has been reported.
func (c LastCount) After(r decision.Result) LastCount {
	switch {
	case r.Obstacle == hpav2.ReasonTargetUnavailable, r.Obstacle == hpav2.ReasonInvalidSpec && !c.Known:
		return c
	case r.Rescaled():
		return LastCount{Replicas: r.Desired, Known: true}
	default:
		stillUnanswered := c.Unanswered && c.Replicas == r.Current
		return LastCount{Replicas: r.Current, Known: true, Unanswered: stillUnanswered || r.Write == decision.Unconfirmed}
	}
}

// recentInterventions renders status.recentInterventions. An entry comes with a new count or reason,
// for which the status is written anyway.
func recentInterventions(previous *Status, r Report) []hpav2.Intervention {
	list, now := previous.RecentInterventions, metav1.NewTime(r.Time)
	if from, changed := changedFrom(previous.LastScaleDecision, r); changed {
		entry := hpav2.Intervention{Time: now, Type: hpav2.InterventionFoundChanged, From: from, To: r.Current}
		if r.LastCount.Known && !r.LastCount.Unanswered {
			entry.Type = hpav2.InterventionScaledByOther
			list = mergeRepeat(list, &entry)
		}
		list = withIntervention(list, entry)
	}
	if paused := r.Spec.Pause != nil; paused != wasPaused(previous) {
		entry := hpav2.Intervention{Time: now, Type: hpav2.InterventionResumed, From: r.Current, To: r.Current}
		if paused {
			entry.Type = hpav2.InterventionPaused
		}
		list = withIntervention(list, entry)
	}
	return list
}

// changedFrom returns the count that the last decision left, and whether the target has another that this controller is not known to have written.
func changedFrom(last *hpav2.ScaleDecision, r Report) (left int32, changed bool) {
	left, known := r.LastCount.Replicas, r.LastCount.Known
	if !known {
		left, known = leftByAnother(last, r.Generation)
	}
	if !known || r.Obstacle == hpav2.ReasonTargetUnavailable {
		return 0, false
	}
	u := r.Unrecorded
	ownWrite := u != nil && u.Decision != nil && u.Decision.Current == left && u.Decision.Desired == r.Current
	return left, left != r.Current && !ownWrite
}

// leftByAnother reads another controller's decision, which may be about another target, or about one that it never read.
func leftByAnother(last *hpav2.ScaleDecision, generation int64) (left int32, known bool) {
	switch {
	case last == nil || last.ObservedGeneration != generation:
		return 0, false
	case last.Reason == hpav2.ReasonTargetUnavailable || last.Reason == hpav2.ReasonInvalidSpec:
		return 0, false
	case last.Reason == hpav2.ReasonUpdateFailed:
		return last.CurrentReplicas, true
	default:
		return last.DesiredReplicas, true
	}
}

func isAboutPause(i hpav2.Intervention) bool {
	return i.Type == hpav2.InterventionPaused || i.Type == hpav2.InterventionResumed
}

// wasPaused asks the decision if the list does not say, as when the pause began under a release or a server that has no list.
func wasPaused(s *Status) bool {
	if i := slices.IndexFunc(s.RecentInterventions, isAboutPause); i >= 0 {
		return s.RecentInterventions[i].Type == hpav2.InterventionPaused
	}
	return s.LastScaleDecision != nil && s.LastScaleDecision.Reason == hpav2.ReasonPaused
}

// mergeRepeat moves an entry that the new one repeats out of the list, and into the new one. No entry moves past a pause.
func mergeRepeat(list []hpav2.Intervention, entry *hpav2.Intervention) []hpav2.Intervention {
	for i, old := range list {
		if isAboutPause(old) || entry.Time.Sub(old.Time.Time) > repeatWithin {
			break
		}
		if old.Type == entry.Type && old.To == entry.To {
			count := ptr.Deref(old.Count, 1)
			entry.Count, entry.FirstTime = new(max(count, count+1, 2)), cmp.Or(old.FirstTime, &old.Time)
			return slices.Concat(list[:i], list[i+1:])
		}
	}
	return list
}

// withIntervention adds an entry. A full list loses the oldest of the sort that it has more of,
// so that no run of counts pushes out the pauses, nor the reverse.
func withIntervention(list []hpav2.Intervention, entry hpav2.Intervention) []hpav2.Intervention {
	list = slices.Concat([]hpav2.Intervention{entry}, list)
	for len(list) > hpav2.MaxRecentInterventions {
		var pauses, counts []int
		for i := range list {
			if isAboutPause(list[i]) {
				pauses = append(pauses, i)
			} else {
				counts = append(counts, i)
			}
		}
		oldest := slices.Max(slices.MaxFunc([][]int{counts, pauses}, func(a, b []int) int { return len(a) - len(b) }))
		list = slices.Delete(list, oldest, oldest+1)
	}
	return list
}

// duringResets reports whether someone kept setting the same count at that time. A tool that takes
// the target to zero and back, as KEDA does, resets nothing: it takes turns with the HPA.
func duringResets(list []hpav2.Intervention, t metav1.Time) bool {
	return slices.ContainsFunc(list, func(i hpav2.Intervention) bool {
		resets := i.FirstTime != nil && i.From > 0 && i.To > 0
		return resets && i.FirstTime.Unix() <= t.Unix() && t.Sub(i.Time.Time) <= repeatWithin
	})
}
