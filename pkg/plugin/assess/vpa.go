package assess

import (
	"context"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// VPAConflict is for a VerticalPodAutoscaler that moves the request which a utilization is a share of.
const VPAConflict Code = "VPAConflict"

const vpaFix = "take that resource out of the VPA's controlledResources, or give the HPA an AverageValue target"

func (e *Assessment) vpaConflict(ctx context.Context) []Finding {
	if message := conflictWithVPA(e.VPAs(ctx), e.Settings.Claim.Target, e.Input); message != "" {
		return e.one(VPAConflict, message, vpaFix)
	}
	return nil
}

func (e *fileExam) vpaConflict() {
	if e.in == nil {
		return
	}
	if message := conflictWithVPA(e.set.VPAs, e.settings.Claim.Target, e.in); message != "" {
		e.add(VPAConflict, e.File, message, vpaFix)
	}
}

func conflictWithVPA(vpas []*manifest.VPA, target observe.Key, in *decision.Input) string {
	for _, vpa := range vpas {
		for _, m := range in.Spec.Metrics {
			changes := func(container string) bool { return vpa.Changes(target, container, m.Name) }
			if m.TargetType == autoscalingv2.UtilizationMetricType && slices.ContainsFunc(measuredContainers(&m, in), changes) {
				return fmt.Sprintf("the VPA %s changes the %s request that the utilization is a share of, so each undoes what the other does", vpa.Name, m.Name)
			}
		}
	}
	return ""
}

// measuredContainers has one without a name if no pod shows them.
func measuredContainers(m *decision.Metric, in *decision.Input) (names []string) {
	i := slices.IndexFunc(in.Pods, func(pod decision.Pod) bool { return pod.Ownership == decision.Owned && !pod.Finished })
	if m.Container != "" || i < 0 {
		return []string{m.Container}
	}
	for _, container := range in.Pods[i].Containers {
		names = append(names, container.Name)
	}
	return names
}
