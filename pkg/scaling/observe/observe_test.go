package observe

import (
	"context"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// chains has the references of each owner, by UID.
type chains map[types.UID][]Ref

func (c chains) OwnersOf(_ context.Context, _ string, owner Ref, _ time.Time) ([]Ref, error) {
	return c[owner.UID], nil
}

// controller names every owner "web", so that only UIDs tell them apart.
func controller(apiVersion, kind string, uid types.UID) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: "web", UID: uid, Controller: new(true)}}
}

func TestOwnership(t *testing.T) {
	const apps, argo = "apps/v1", "argoproj.io/v1alpha1"
	rollout := &Kind{Shape: AnyChain}
	owners := chains{
		"deployed":          Refs(controller(apps, "Deployment", "target")),
		"deployed earlier":  Refs(controller(apps, "Deployment", "namesake")),
		"rolled out":        Refs(controller(argo, "Rollout", "target")),
		"rolled out before": Refs(controller(argo, "Rollout", "namesake")),
		"nested":            Refs(controller(apps, "ReplicaSet", "rolled out")),
		"job":               Refs(controller(argo, "AnalysisRun", "analysis")),
		"analysis":          Refs(controller(argo, "Rollout", "target")),
		"below a job":       Refs(controller("batch/v1", "Job", "job")),
	}
	for name, c := range map[string]struct {
		kind *Kind
		refs []metav1.OwnerReference
		want decision.Ownership
	}{
		"a StatefulSet":                {StatefulSet, controller(apps, "StatefulSet", "target"), decision.Owned},
		"a StatefulSet's namesake":     {StatefulSet, controller(apps, "StatefulSet", "namesake"), decision.NotOwned},
		"a Deployment":                 {Deployment, controller(apps, "ReplicaSet", "deployed"), decision.Owned},
		"a Deployment's namesake":      {Deployment, controller(apps, "ReplicaSet", "deployed earlier"), decision.NotOwned},
		"a Rollout":                    {rollout, controller(apps, "ReplicaSet", "rolled out"), decision.Owned},
		"a Rollout's namesake":         {rollout, controller(apps, "ReplicaSet", "rolled out before"), decision.NotOwned},
		"two owners of one name":       {rollout, controller(apps, "ReplicaSet", "nested"), decision.Owned},
		"a Rollout's analysis":         {rollout, controller("batch/v1", "Job", "job"), decision.NotOwned},
		"a Job further up":             {rollout, controller(apps, "ReplicaSet", "below a job"), decision.NotOwned},
		"a custom kind that is no Job": {rollout, controller("example.com/v1", "Job", "job"), decision.Owned},
	} {
		target := &Scale{Kind: c.kind, Name: "web", UID: "target"}
		if got := (Walker{Owners: owners}).Owns(t.Context(), target, Refs(c.refs)); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

// oneTarget is a namespace with one target and its pods.
type oneTarget struct {
	Rival
	pods []*Pod
}

func (o oneTarget) Target(context.Context, *Claim) (Target, error) { return o.Found, nil }
func (oneTarget) Rivals(context.Context, *Claim, []*Pod) []Rival   { return nil }
func (o oneTarget) Select(string, *Selector) []*Pod                { return slices.Clone(o.pods) }
func (oneTarget) Read(context.Context, *Query) []decision.Reading  { return nil }

func TestTheInputHasTheUIDsOfTheTargetAndOfEachRevision(t *testing.T) {
	sources := oneTarget{Rival: rival("hpa", "own", "app=web")}
	for _, uid := range []types.UID{"stable", "canary"} {
		sources.pods = append(sources.pods, TrimPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{OwnerReferences: controller("apps/v1", "ReplicaSet", uid)}}, true))
	}
	in := &decision.Input{Spec: &decision.Spec{Max: 10}}
	Observer{Targets: sources, Pods: sources, Metrics: sources}.Observe(t.Context(), sources.Claim, in)
	got := []types.UID{in.TargetUID, in.Pods[0].Controller, in.Pods[1].Controller}
	if want := []types.UID{"own", "stable", "canary"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
