package explain

import (
	"fmt"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

var missingCauses = map[decision.MissingCause]string{
	decision.Unschedulable: "cannot be scheduled",
	decision.ImagePull:     "cannot pull an image",
	decision.NotCreated:    "could not be created",
}

// MissingPods says how many of a target's replicas are missing, and why.
func MissingPods(m *decision.MissingPods, replicas int32) string {
	format := "%d of %s are missing because they %s"
	if m.Count == 1 {
		format = "%d of %s is missing because it %s"
	}
	text := fmt.Sprintf(format, m.Count, plaintext.Count(replicas, "pod"), missingCauses[m.Cause])
	if m.Message != "" {
		text += ": " + m.Message
	}
	return text
}

// shortage reports pods that were asked for and have not come, with the cause if that is known.
func shortage(d *decision.Decision) string {
	if d.Missing != nil {
		return MissingPods(d.Missing, d.Current)
	}
	if len(d.Proposals) == 0 || d.StatusReplicas >= d.Current || d.Pods != nil && d.Pods.Matched-d.Pods.NotOwned >= d.Current {
		return ""
	}
	return fmt.Sprintf("the target has only %d of the %s that it was asked for", d.StatusReplicas, plaintext.Count(d.Current, "pod"))
}
