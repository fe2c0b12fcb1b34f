package takeover

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// opinionLifetime is how long the count that stock has asked for is shown. Its next request may go to another replica.
const opinionLifetime = 2 * time.Minute

// Gate answers the writes of stock's controller, from memory. What it does not know of, it lets pass.
type Gate struct {
	*Terms
	hpas   *natives.Registry
	events report.Recorder
	latest atomic.Pointer[received]
	// asked has the count that stock last asked for, by the target.
	asked *utilcache.Expiring
	// unsigned has the HPAs for which a count was refused before they were signed. The status that follows should sign them.
	unsigned *utilcache.Expiring
}

type received struct {
	*Report
	at time.Time
}

// NewGate returns a gate that has no report yet.
func NewGate(terms *Terms, hpas *natives.Registry, events report.Recorder) *Gate {
	g := &Gate{Terms: terms, hpas: hpas, events: events, asked: utilcache.NewExpiring(), unsigned: utilcache.NewExpiring()}
	g.Receive(&Report{}, time.Time{})
	return g
}

// Receive takes the leader's report of that time.
func (g *Gate) Receive(r *Report, at time.Time) { g.latest.Store(&received{r, at}) }

func (g *Gate) leaveFor(hpa *natives.HPA) leave {
	latest := g.latest.Load()
	l, age := latest.leaveFor(hpa.UID), time.Since(latest.at)
	l.late = l.late || age > g.patience() || !g.covers(hpa.Target.Kind)
	l.released = l.released || age > g.hold(hpa) || l.isPlain(hpa) && (l.late || l.blind)
	return l
}

// labelled returns the HPA if it asks for kube-hpa, or nil.
func (g *Gate) labelled(namespace, name string) *natives.HPA {
	if hpa := g.hpas.Get(namespace, name); hpa != nil && hpa.Mode == served.On {
		return hpa
	}
	return nil
}

// Scale returns why stock may not change the count of a target, or nil.
func (g *Gate) Scale(resource schema.GroupResource, namespace, name string, from, to int32) error {
	// A kind that cannot be found has no HPA.
	kind, _ := g.KindOf(resource)
	for _, hpa := range g.hpas.OnTarget(observe.Key{Namespace: namespace, Name: name, Kind: kind}) {
		if hpa.Mode != served.On {
			continue
		}
		l := g.leaveFor(hpa)
		if _, known := g.asked.Get(hpa.Target); known && !hpa.IsOurs() && !hpa.AddsReplicas && !hpa.OwnedOnly {
			// The HPA has been recreated or handed back, and stock may be restoring a count that only its window has.
			l.unsure = true
		}
		g.asked.Set(hpa.Target, to, opinionLifetime)
		if _, refused := g.unsigned.Get(hpa.UID); refused && !hpa.IsOurs() {
			// That status was not stored, so neither controller would scale.
			l.late, l.released = true, l.released || l.isPlain(hpa)
		}
		if !l.allowsScale(hpa, from, to) || g.repeatsScaleDown(hpa, from, to) {
			if !hpa.IsOurs() {
				g.unsigned.Set(hpa.UID, struct{}{}, longestAbsence)
			}
			return fmt.Errorf("kube-hpa chooses the count for the HPA %s, and holds it for %s after its last decision", hpa.Name, g.hold(hpa))
		}
		klog.InfoS("Letting Kubernetes' own controller scale", "HPA", klog.KRef(namespace, hpa.Name), "from", from, "to", to,
			"late", l.late, "unsure", l.unsure, "released", l.released)
	}
	return nil
}

func (l leave) allowsScale(hpa *natives.HPA, from, to int32) bool {
	switch {
	case l.released:
		return true
	case annotations.Values{Pause: hpa.Pause}.PausedAt(time.Now()):
		return false
	case scalesDownByChoice(hpa, from, to):
		return false
	default:
		return l.late || l.unsure
	}
}

// scalesDownByChoice is false for a count above the HPA's maximum, which nothing holds.
func scalesDownByChoice(hpa *natives.HPA, from, to int32) bool {
	return to < from && from <= hpa.Ceiling
}

// repeatsScaleDown reports whether stock follows a rescale of kube-hpa's within a period. It would take the samples
// from before for those of the new count, and go down twice. The status may not have that rescale yet.
func (g *Gate) repeatsScaleDown(hpa *natives.HPA, from, to int32) bool {
	recent := hpa.LastScale != nil && time.Since(hpa.LastScale.Time).Abs() < g.Period
	return scalesDownByChoice(hpa, from, to) && hpa.IsOurs() && (recent || from < hpa.Desired)
}

// Status returns the status to store in place of the one that stock has sent, or nil to let that pass.
func (g *Gate) Status(stored, sent *hpav2.HorizontalPodAutoscaler) *hpav2.HorizontalPodAutoscalerStatus {
	hpa, able := g.labelled(stored.Namespace, stored.Name), served.AbleToScale(&sent.Status)
	if hpa == nil || able == nil {
		return nil
	}
	if able.Status == corev1.ConditionTrue {
		g.asked.Set(hpa.Target, sent.Status.DesiredReplicas, opinionLifetime)
	}
	signed := served.StandingOf(&stored.Status) == served.Signed
	cause, decides := "", able.Status == corev1.ConditionTrue && explain.Holds(sent.Status.Conditions, autoscalingv2.ScalingActive)
	switch l := g.leaveFor(hpa); {
	case able.Reason == "SucceededRescale":
		// It may have missed the webhook. Its status must stand, or a target at zero would never wake.
		cause = fmt.Sprintf("it has set %d replicas", sent.Status.DesiredReplicas)
	case l.late:
		cause = "kube-hpa is late"
	case l.blind && decides:
		cause = "kube-hpa cannot decide, or spares a metrics API that may not bear both"
	}
	switch {
	case cause == "" && signed:
		g.unsigned.Delete(hpa.UID)
		return withCountOf(&sent.Status, &stored.Status)
	case cause == "" && decides:
		// It is true until the leader writes one, which may take a while for many HPAs at once.
		// One that tells of a failure may be too large to store.
		return served.Sign(cmp.Or(keepingScaledToZero(&stored.Status, &sent.Status), &sent.Status))
	case cause == "":
		return served.Sign(withCountOf(&sent.Status, &stored.Status))
	case signed:
		warn(g.events, hpa, "StockTookOver", "Kubernetes' own controller has taken over: "+cause)
	}
	return keepingScaledToZero(&stored.Status, &sent.Status)
}

// withCountOf returns stored, with a count that only stock has seen so far. The leader's sync may wait long for a metric.
func withCountOf(sent, stored *hpav2.HorizontalPodAutoscalerStatus) *hpav2.HorizontalPodAutoscalerStatus {
	kept := *stored
	if sent.CurrentReplicas != stored.DesiredReplicas {
		kept.CurrentReplicas = sent.CurrentReplicas
	}
	return &kept
}

// keepingScaledToZero returns sent with the stored ScaledToZero condition, or nil if that is not needed.
// With its gate off, stock removes the condition, and no later leader would wake the target.
func keepingScaledToZero(stored, sent *hpav2.HorizontalPodAutoscalerStatus) *hpav2.HorizontalPodAutoscalerStatus {
	dropped := explain.Holds(stored.Conditions, autoscalingv2.ScaledToZero) && !explain.Holds(sent.Conditions, autoscalingv2.ScaledToZero)
	if !dropped || sent.CurrentReplicas > 0 || sent.DesiredReplicas > 0 {
		return nil
	}
	return explain.MarkScaledToZero(sent, true, time.Now())
}

// Event returns why stock may not tell of an HPA, or nil. It would tell of failures that the gate has caused.
func (g *Gate) Event(namespace, name string) error {
	hpa := g.labelled(namespace, name)
	if hpa == nil {
		return nil
	}
	if l := g.leaveFor(hpa); !l.late && (hpa.IsOurs() || !l.blind) {
		return fmt.Errorf("kube-hpa serves the HPA %s", name)
	}
	return nil
}

func warn(events report.Recorder, hpa *natives.HPA, reason, message string) {
	events.Event(&corev1.ObjectReference{
		APIVersion: hpav2.SchemeGroupVersion.String(), Kind: "HorizontalPodAutoscaler", Namespace: hpa.Namespace, Name: hpa.Name, UID: hpa.UID,
	}, corev1.EventTypeWarning, reason, message)
}
