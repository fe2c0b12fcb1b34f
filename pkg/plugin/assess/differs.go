package assess

import (
	"context"
	"fmt"
	"slices"
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// comparison is the two answers to one observation.
type comparison struct {
	*Assessment
	controller   *stock.Controller
	ours, theirs stock.Answer
}

func answerOf(d *decision.Decision) stock.Answer {
	a := stock.Answer{Replicas: d.Desired, Ambiguous: d.Obstacle == hpav2.ReasonAmbiguousSelector}
	if d.CannotRecommend() && d.Desired == d.Current {
		a.Problem = d.Detail
		if a.Problem == "" {
			a.Problem = explain.Problem(d, d.Invalid()[0])
		}
	}
	return a
}

func same(a, b stock.Answer) bool {
	return a.Replicas == b.Replicas && (a.Problem == "") == (b.Problem == "")
}

// countDiffers is silent where kube-hpa runs already, and where a setting makes the difference.
// It is silent too while the pods of a scale-up start, which the two count otherwise for a moment.
func (e *Assessment) countDiffers(context.Context) []Finding {
	// Stock looks at pods even if no metric needs them, and would ask for the values that the status gave.
	unobserved := e.Target.Scale == nil || e.Incomplete || e.PodsUnread || e.FromStatus.Load() > 0 || e.assessor.View == Why && e.Runner != live.Stock
	if e.Runner == live.KubeHPA || e.Mode == served.DryRun || unobserved || e.stoppedByStock() || e.settingDecides() || e.justScaledUp() {
		return nil
	}
	controller := e.assessor.Stock.Get()
	defer e.assessor.Stock.Put(controller)
	c := &comparison{Assessment: e, controller: controller, ours: answerOf(e.d)}
	c.theirs, e.err = controller.Ask(e.Observation, e.Pods, e.Observation)
	if e.err != nil || same(c.ours, c.theirs) || e.Incomplete || c.chosen() {
		return nil
	}
	var names, effects []string
	for _, r := range c.causes() {
		names = append(names, r.name)
		effects = append(effects, r.effect)
	}
	return e.one(CountDiffers,
		fmt.Sprintf("the target has %s; stock %s, and kube-hpa %s. Rule: %s (%s)",
			cli.Count(e.d.Current, "replica"), says(c.theirs), says(c.ours), strings.Join(names, ", "), strings.Join(effects, "; ")),
		"kube-hpa applies this rule with no setting; to see its answer first: "+e.plugin("why"))
}

func (e *Assessment) settingDecides() bool {
	warming := slices.ContainsFunc(e.d.Proposals, func(p decision.Proposal) bool { return p.Warming > 0 })
	return warming || e.Settings.Claim.Paused || e.Settings.Spec.Scheduled != nil
}

func says(a stock.Answer) string {
	if a.Problem != "" {
		return fmt.Sprintf("gives no count (%s)", strings.TrimPrefix(a.Problem, "the HPA was unable to compute the replica count: "))
	}
	return fmt.Sprint("recommends ", a.Replicas)
}

// chosen reports whether the difference is what the HPA's owner asked for, on a cluster that evidently runs kube-hpa.
func (c *comparison) chosen() bool {
	installed := c.Runner == live.UnknownRunner && c.Spec.SelectionStrategy != nil
	return installed && slices.ContainsFunc(c.causes(), func(r rule) bool {
		return r.name == selectionStrategy || r.name == extraPods || r.name == ambiguity && c.theirs.Ambiguous
	})
}

// edit is a change to an observation. A nil function changes nothing.
type edit struct {
	metricsapi.API
	// dropPod removes a pod with its samples. It also gets the names in samples that belong to no pod.
	dropPod       func(name string) bool
	dropContainer func(pod string, u metricsapi.ContainerUsage) bool
	dropValue     func(metricsapi.Value) bool
}

// matters reports whether stock answers otherwise after the edit.
func (c *comparison) matters(e edit) bool {
	e.API = c.Observation
	pods := slices.DeleteFunc(slices.Clone(c.Pods), func(pod live.Pod) bool { return e.drops(pod.Name) })
	answer, err := c.controller.Ask(c.Observation, pods, e)
	return err == nil && !same(answer, c.theirs)
}

func (e edit) drops(pod string) bool { return e.dropPod != nil && e.dropPod(pod) }

func (e edit) Usage(ctx context.Context, namespace, podSelector string) (metricsapi.Usage, error) {
	usage, err := e.API.Usage(ctx, namespace, podSelector)
	kept := metricsapi.Usage{}
	for name, pod := range usage {
		if e.dropContainer != nil {
			dropped := func(u metricsapi.ContainerUsage) bool { return e.dropContainer(name, u) }
			pod.Containers = slices.DeleteFunc(slices.Clone(pod.Containers), dropped)
		}
		if !e.drops(name) {
			kept[name] = pod
		}
	}
	return kept, err
}

func (e edit) Values(ctx context.Context, namespace, podSelector string, m *decision.Metric) ([]metricsapi.Value, error) {
	values, err := e.API.Values(ctx, namespace, podSelector, m)
	return slices.DeleteFunc(slices.Clone(values), func(v metricsapi.Value) bool {
		return m.PerPod() && e.drops(v.Object) || e.dropValue != nil && e.dropValue(v)
	}), err
}
