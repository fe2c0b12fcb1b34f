package assess

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// refusalLife is a little longer than the longest that a workload's controller waits before it tries to create a pod again.
const refusalLife = 20 * time.Minute

func (e *Assessment) scaleFailed(context.Context) []Finding {
	failure := e.Reported.Stopped()
	if failure == nil || failure.Reason != hpav2.ReasonUpdateFailed {
		return nil
	}
	cause, fix := "the count cannot be written", "the controller tries again at each sync; to see since when it fails: "+e.kubectl("events", "--for", e.hpa())
	switch failure.Cause {
	case live.RefusedByRBAC:
		cause, fix = "RBAC refuses the count", "grant the HPA controller's account update on the target's scale subresource"
	case live.RefusedByWebhook:
		cause, fix = "a webhook refuses the count", "have that webhook allow the count, or repair it; or keep minReplicas and maxReplicas within what it allows"
	case live.RefusedByPolicy:
		cause, fix = "a policy refuses the count", "have that policy allow the count, or keep minReplicas and maxReplicas within what it allows"
	}
	return []Finding{e.finding(ScaleFailed, "the controller cannot write the target's count: "+failure.Message, fix).because(cause)}
}

func (e *Assessment) podsMissing(ctx context.Context) []Finding {
	missing := e.missingPods(ctx)
	if missing == nil {
		return nil
	}
	var cause, fix string
	switch missing.Cause {
	case decision.Unschedulable:
		cause = "unschedulable"
		fix = "add nodes, or lower the pods' requests or relax their placement, unless a node autoscaler is at work: " +
			e.kubectl("describe", "pods", "-l", e.Target.Scale.Selector)
	case decision.ImagePull:
		cause = "cannot pull an image"
		fix = "correct the image or its pull secret, or have its registry repaired: " + e.kubectl("describe", e.target())
	case decision.NotCreated:
		cause = "not created"
		fix = "find out what keeps the workload from creating them: " + e.kubectl("describe", e.target())
		if strings.Contains(missing.Message, "exceeded quota") {
			cause = "over quota"
			fix = "raise the quota, or free some of it: " + e.kubectl("describe", "resourcequota")
		}
	}
	f := e.finding(PodsMissing, explain.MissingPods(missing, e.Input.Replicas), fix)
	return []Finding{f.because(fmt.Sprint(cli.Count(missing.Count, "pod"), " ", cause))}
}

// missingPods adds the events of a target that has no condition for a pod that is refused, such as a StatefulSet.
// They give the message, and spare the wait by which the controller tells such a target from a slow one.
func (e *Assessment) missingPods(ctx context.Context) *decision.MissingPods {
	known, scale := e.Input.Missing, e.Target.Scale
	if known != nil && (known.Cause != decision.NotCreated || known.Message != "") {
		return known
	}
	if e.Target.Selector == nil || e.PodsUnread || !scale.MayLackPods() {
		return known
	}
	uncreated := scale.Replicas - max(scale.StatusReplicas, int32(len(e.running())))
	if uncreated <= 0 {
		return known
	}
	if refusal := e.refusalToCreate(ctx); refusal != "" {
		return &decision.MissingPods{Count: uncreated, Cause: decision.NotCreated, Message: refusal}
	}
	return known
}

// refusalToCreate returns the latest refusal that the target or an owner of its pods has met, unless a pod was created since.
func (e *Assessment) refusalToCreate(ctx context.Context) string {
	since := e.Input.Now.Add(-refusalLife)
	for _, pod := range e.Pods {
		if created := pod.Stored.CreationTimestamp.Time; created.After(since) {
			since = created
		}
	}
	creators := []types.UID{e.Target.Scale.UID}
	for _, pod := range e.Input.Pods {
		if pod.Ownership != decision.NotOwned && pod.Controller != "" && !slices.Contains(creators, pod.Controller) {
			creators = append(creators, pod.Controller)
		}
	}
	for _, creator := range creators {
		if refusals := e.warnings(ctx, creator, "FailedCreate", since); len(refusals) > 0 {
			return refusals[0]
		}
	}
	return ""
}

// warnings returns the messages of an object's events since a time, the latest first.
// They only add to what the objects show, so a user who may not list events gets none.
func (e *Assessment) warnings(ctx context.Context, object types.UID, reason string, since time.Time) (messages []string) {
	events, _ := e.EventsAbout(ctx, object, reason)
	latestFirst := func(a, b *corev1.Event) int { return b.LastTimestamp.Compare(a.LastTimestamp.Time) }
	for _, event := range slices.SortedFunc(slices.Values(events), latestFirst) {
		if !event.LastTimestamp.Time.Before(since) {
			messages = append(messages, event.Message)
		}
	}
	return messages
}
