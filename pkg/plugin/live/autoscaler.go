package live

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// aheadKeys are the annotations that would give an HPA under stock other bounds or samples than it has.
var aheadKeys = []string{annotations.Schedules, annotations.WarmUpSeconds, annotations.LookAheadSeconds}

// Autoscaler is an HPA with the settings that are in force for it.
type Autoscaler struct {
	*hpav2.HorizontalPodAutoscaler
	// Settings have no schedule, warm-up or look-ahead that the Runner ignores.
	Settings *scaling.Settings
	Runner   Runner
	Reported Reported
	// Mode is that of a native HPA's label, or else of its namespace's.
	Mode served.Mode

	// written are the settings with those, or nil if there are none.
	written *scaling.Settings
}

func newAutoscaler(config *scaling.Config, hpa *hpav2.HorizontalPodAutoscaler, g Group) *Autoscaler {
	now := time.Now()
	a := &Autoscaler{HorizontalPodAutoscaler: hpa, Settings: config.Settings(hpa, now), Runner: g.runner, Reported: readStatus(hpa)}
	if !customkind.Is(hpa) {
		a.Mode = cmp.Or(served.ModeOf(hpa.Labels), g.mode)
	}
	if served.StandingOf(&hpa.Status) == served.Signed {
		a.Runner = KubeHPA
	}
	if run := a.AsRun(); run != hpa {
		a.written, a.Settings = a.Settings, config.Settings(run, now)
		a.Settings.Spec.Problems = a.written.Spec.Problems
	}
	return a
}

// AsRun returns the HPA without the annotations that Settings leave out. The caller must not change it.
func (a *Autoscaler) AsRun() *hpav2.HorizontalPodAutoscaler {
	ignored := func(key string) bool {
		_, found := a.Annotations[key]
		return found && a.Runner == Stock && slices.Contains(aheadKeys, key)
	}
	if !slices.ContainsFunc(aheadKeys, ignored) {
		return a.HorizontalPodAutoscaler
	}
	run := *a.HorizontalPodAutoscaler
	run.Annotations = maps.Clone(a.Annotations)
	maps.DeleteFunc(run.Annotations, func(key, _ string) bool { return ignored(key) })
	return &run
}

// AsWritten returns a, or a copy with the settings that its controller ignores.
func (a *Autoscaler) AsWritten() *Autoscaler {
	if a.written == nil {
		return a
	}
	return &Autoscaler{HorizontalPodAutoscaler: a.HorizontalPodAutoscaler, Settings: a.written, Runner: a.Runner, Reported: a.Reported, Mode: a.Mode}
}

// OwnedByKEDA recognizes an HPA of KEDA, which takes an idle workload to zero itself, and wakes it.
func (a *Autoscaler) OwnedByKEDA() bool {
	return slices.ContainsFunc(a.OwnerReferences, func(owner metav1.OwnerReference) bool { return strings.HasPrefix(owner.APIVersion, "keda.sh/") })
}
