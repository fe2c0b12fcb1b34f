package scaling

import (
	"reflect"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// What the API server fills into every behavior block. A test compares the two.
var (
	fourPods = autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	allPods  = autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}

	defaultScaleUp = &autoscalingv2.HPAScalingRules{
		StabilizationWindowSeconds: new(int32(0)),
		SelectPolicy:               new(autoscalingv2.MaxChangePolicySelect),
		Policies:                   []autoscalingv2.HPAScalingPolicy{fourPods, allPods},
	}
	defaultScaleDown = &autoscalingv2.HPAScalingRules{
		SelectPolicy: new(autoscalingv2.MaxChangePolicySelect),
		Policies:     []autoscalingv2.HPAScalingPolicy{allPods},
	}
)

// splitBehavior returns a block's period, and the block itself unless it is there only to hold that.
// The API server must still default such a block, because stock's controller crashes on one without rules.
func splitBehavior(behavior *hpav2.HorizontalPodAutoscalerBehavior) (period *int32, rules *hpav2.HorizontalPodAutoscalerBehavior) {
	if behavior == nil || behavior.SyncPeriodSeconds == nil {
		return nil, behavior
	}
	if isDefault(behavior.ScaleUp, defaultScaleUp) && isDefault(behavior.ScaleDown, defaultScaleDown) {
		return behavior.SyncPeriodSeconds, nil
	}
	return behavior.SyncPeriodSeconds, behavior
}

func isDefault(rules, defaults *autoscalingv2.HPAScalingRules) bool {
	return rules == nil || reflect.DeepEqual(rules, defaults)
}

// doublingPeriod keeps a short period from doubling the count at each sync. It is a whole number of periods,
// and no more than the global one, so that the count never grows more slowly than without a period.
func (c *Config) doublingPeriod(period time.Duration) time.Duration {
	if 2*period > c.SyncPeriod {
		return 0
	}
	return c.SyncPeriod.Truncate(period)
}
