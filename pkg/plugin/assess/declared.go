package assess

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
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
	namespaces  map[string]*declaredNamespace
}

type declaredNamespace struct {
	claims observe.ClaimIndex
	pods   observe.PodIndex
}

type declaredHPA struct {
	settings *scaling.Settings
	// workload is nil if the target is not in the input.
	workload *manifest.Workload
}

// declare takes the HPAs of one kind, since only those can stop each other.
func declare(hpas []*manifest.HPA, applied *manifest.Applied, config *scaling.Config, cluster *stock.Cluster) *declared {
	d := &declared{autoscalers: map[*manifest.HPA]*declaredHPA{}, namespaces: map[string]*declaredNamespace{}}
	for _, h := range hpas {
		a := &declaredHPA{config.Settings(cluster.Admit(h.Stored).HPA, time.Now()), applied.Target(h.Namespace, h.Stored.Spec.ScaleTargetRef)}
		// Stock takes two HPAs for rivals by their selectors, whatever their metrics.
		a.settings.Claim.CountsPods = a.settings.Claim.CountsPods || cluster.Runs(h.Stored)
		if d.addTarget(&a.settings.Claim, a.workload) {
			d.autoscalers[h] = a
		}
	}
	if len(hpas) == 0 {
		return d
	}
	for _, w := range applied.Workloads {
		claims, _ := d.namespace(w.Namespace).claims.Claims(w.Key())
		if len(claims) > 0 || applied.HasOwnPods(w) {
			d.addPod(w, applied.Pod(w), config)
		}
	}
	return d
}

// hpaOf returns the name of an HPA that has the target, or "".
func (d *declared) hpaOf(target observe.Key) string {
	claims, _ := d.namespace(target.Namespace).claims.Claims(target)
	if len(claims) == 0 {
		return ""
	}
	return claims[0].HPA
}

func (d *declared) namespace(name string) *declaredNamespace {
	if d.namespaces[name] == nil {
		d.namespaces[name] = &declaredNamespace{}
	}
	return d.namespaces[name]
}

func uidOf(w *manifest.Workload) types.UID { return types.UID(fmt.Sprint(w.Kind, "/", w.Name)) }

// addTarget returns false for a claim that misspells its target's kind. It has no target, and the API server warns of that.
func (d *declared) addTarget(claim *observe.Claim, w *manifest.Workload) bool {
	kind := &observe.Kind{GroupKind: claim.Target.Kind, Shape: observe.Direct}
	kind.Kind = claim.Ref.Kind
	if builtin := observe.BuiltinKinds[claim.Target.Kind]; builtin != nil {
		kind.GroupKind = builtin.GroupKind
	}
	if !kind.Spelled(claim.Ref.Kind) {
		return false
	}
	scale := &observe.Scale{Kind: kind, Namespace: claim.Target.Namespace, Name: claim.Target.Name, Replicas: 1}
	if w != nil && w.Selector != nil {
		scale.UID, scale.Selector = uidOf(w), w.Selector.String()
	}
	claims := &d.namespace(scale.Namespace).claims
	claims.Add(claim)
	claims.SetScale(claim.Target, scale)
	return true
}

func (d *declared) addPod(w *manifest.Workload, pod *corev1.Pod, config *scaling.Config) {
	if !w.IsPod() {
		pod.Name = templateOf + cmp.Or(w.Lender, w).String()
		pod.OwnerReferences = []metav1.OwnerReference{{UID: uidOf(w), Controller: new(true)}}
	}
	d.namespace(w.Namespace).pods.Put(observe.TrimPod(pod, config.Features.PodLevelResources))
}

func (d *declared) observe(ctx context.Context, a *declaredHPA) *decision.Input {
	in := &decision.Input{Spec: a.settings.Spec}
	observe.Observer{Targets: d, Pods: d, Owners: d, Metrics: d}.Observe(ctx, &a.settings.Claim, in)
	return in
}

func (d *declared) Target(_ context.Context, claim *observe.Claim) (observe.Target, error) {
	_, target := d.namespace(claim.Target.Namespace).claims.Claims(claim.Target)
	// Within its own bounds, an HPA is stopped by every rival.
	scale := *target.Scale
	scale.Replicas = claim.Max
	target.Scale = &scale
	return target, nil
}

func (d *declared) Rivals(_ context.Context, claim *observe.Claim, pods []*observe.Pod) []observe.Rival {
	return d.namespace(claim.Target.Namespace).claims.Rivals(claim, pods)
}

func (d *declared) Select(namespace string, selector *observe.Selector) []*observe.Pod {
	return d.namespace(namespace).pods.Select(selector)
}

func (*declared) OwnersOf(context.Context, string, observe.Ref, time.Time) ([]observe.Ref, error) {
	return nil, nil
}

func (*declared) Read(_ context.Context, q *observe.Query) []decision.Reading {
	return make([]decision.Reading, len(q.Spec.Metrics))
}
