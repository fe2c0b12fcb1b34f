package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// templateOf starts the name of the pod that stands for a workload, so that a message about it names the workload.
const templateOf = "template of "

// declared is the cluster that some manifests would make, with one pod for each workload and no samples.
// It implements the interfaces of an observe.Observer, so the manager's own rules judge it.
type declared struct {
	autoscalers map[*manifest.HPA]*declaredHPA
	byClaim     map[*observe.Claim]*declaredHPA
	rivals      map[string][]observe.Rival
	pods        map[string][]*observe.Pod
}

type declaredHPA struct {
	settings *scaling.Settings
	target   observe.Target
	// workload is nil if the target is not in the input.
	workload *manifest.Workload
}

func declare(set *manifest.Set, config *scaling.Config) *declared {
	d := &declared{
		autoscalers: map[*manifest.HPA]*declaredHPA{}, byClaim: map[*observe.Claim]*declaredHPA{},
		rivals: map[string][]observe.Rival{}, pods: map[string][]*observe.Pod{},
	}
	for _, w := range set.Workloads {
		// The output of kubectl get has a Deployment's ReplicaSets too.
		if !w.Controlled {
			pod := set.Admit(w)
			pod.Name, pod.OwnerReferences = templateOf+w.String(), []metav1.OwnerReference{{UID: uidOf(w), Controller: new(true)}}
			d.pods[w.Namespace] = append(d.pods[w.Namespace], observe.TrimPod(pod, config.Features.PodLevelResources))
		}
	}
	for _, h := range set.HPAs {
		if h.Stored != nil {
			d.add(h, config.Settings(h.Stored, time.Now()), set.Target(h))
		}
	}
	return d
}

func uidOf(w *manifest.Workload) types.UID { return types.UID(fmt.Sprint(w.Kind, "/", w.Name)) }

// add skips an HPA that misspells its target's kind. It has no target, and the API server warns of that.
func (d *declared) add(h *manifest.HPA, settings *scaling.Settings, w *manifest.Workload) {
	claim := &settings.Claim
	kind := &observe.Kind{GroupKind: claim.Target.Kind, Shape: observe.Direct}
	kind.Kind = claim.Ref.Kind
	if builtin := observe.BuiltinKinds[claim.Target.Kind]; builtin != nil {
		kind.GroupKind = builtin.GroupKind
	}
	if !kind.Spelled(claim.Ref.Kind) {
		return
	}
	scale := &observe.Scale{Kind: kind, Namespace: h.Namespace, Name: claim.Target.Name, Replicas: settings.Spec.Max}
	if w != nil && w.Selector != nil {
		scale.UID, scale.Selector = uidOf(w), w.Selector.String()
	}
	a := &declaredHPA{settings, observe.NewTarget(scale), w}
	d.autoscalers[h], d.byClaim[claim] = a, a
	d.rivals[h.Namespace] = append(d.rivals[h.Namespace], observe.Rival{Claim: claim, Found: a.target})
}

func (d *declared) observe(ctx context.Context, a *declaredHPA) *decision.Input {
	in := &decision.Input{Spec: a.settings.Spec}
	observe.Observer{Targets: d, Pods: d, Owners: d, Metrics: d}.Observe(ctx, &a.settings.Claim, in)
	return in
}

func (d *declared) Target(_ context.Context, claim *observe.Claim) (observe.Target, error) {
	return d.byClaim[claim].target, nil
}

func (d *declared) Rivals(_ context.Context, claim *observe.Claim, pods []*observe.Pod) (rivals []observe.Rival) {
	for _, r := range d.rivals[claim.Target.Namespace] {
		selects := func(pod *observe.Pod) bool { return r.Found.Selector != nil && r.Found.Selector.Matches(&pod.Labels) }
		if r.Target == claim.Target || slices.ContainsFunc(pods, selects) {
			rivals = append(rivals, r)
		}
	}
	return rivals
}

func (d *declared) Select(namespace string, selector *observe.Selector) []*observe.Pod {
	return slices.DeleteFunc(slices.Clone(d.pods[namespace]), func(pod *observe.Pod) bool { return !selector.Matches(&pod.Labels) })
}

func (*declared) OwnersOf(context.Context, string, observe.Ref, time.Time) ([]observe.Ref, bool) {
	return nil, true
}

func (*declared) Read(_ context.Context, q *observe.Query) []decision.Reading {
	return make([]decision.Reading, len(q.Spec.Metrics))
}
