package natives

import autoscalingv2 "k8s.io/api/autoscaling/v2"

// APIs is a set of metrics APIs.
type APIs uint8

// The metrics APIs.
const (
	Resource APIs = 1 << iota
	Custom
	External
	NumberOfAPIs = iota
)

func (a APIs) String() string {
	return map[APIs]string{Resource: "resource", Custom: "custom", External: "external"}[a]
}

func apisOf(metrics []autoscalingv2.MetricSpec) (apis APIs) {
	for i := range metrics {
		switch metrics[i].Type {
		case autoscalingv2.ExternalMetricSourceType:
			apis |= External
		case autoscalingv2.PodsMetricSourceType, autoscalingv2.ObjectMetricSourceType:
			apis |= Custom
		default:
			apis |= Resource
		}
	}
	return apis
}
