package decision

import autoscalingv2 "k8s.io/api/autoscaling/v2"

// distrustPodsOfOldTarget is for a Value that is multiplied by more pods than the target has, none of them its own.
// A cache that lags shows those of a target that was deleted and created again. The windows do not remember what they add.
func distrustPodsOfOldTarget(e *estimate) {
	isValue := e.metric.TargetType == autoscalingv2.ValueMetricType
	if isValue && e.isAbove() && e.census.Ready > e.size.reported && e.census.NotOwned == e.census.Matched {
		e.inDoubt = max(e.inDoubt, e.Replicas-e.ratio.Times(max(1, e.size.reported)))
	}
}
