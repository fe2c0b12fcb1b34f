package tune

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// learningTime is the least load on which looking ahead can show what it is worth.
const learningTime = 3 * day

// knob is a field other than a target, with the round values to try in place of today's. They are YAML.
type knob struct {
	path   path
	values []string
}

// The values to try. None holds a scale-up back for over a minute, since the next surge may be larger than any in the load.
var (
	upWindows   = []time.Duration{0, 30 * time.Second, time.Minute}
	downWindows = []time.Duration{time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute, time.Hour}
	tolerances  = []float64{0, 0.02, 0.05, 0.1, 0.2}

	upPolicies = []string{
		policies(pods(4, 15), percent(100, 15)),
		policies(pods(10, 15), percent(400, 15)),
	}
	downPolicies = []string{
		policies(percent(100, 15)),
		policies(percent(10, 60)),
		policies(pods(1, 60)),
		policies(pods(1, 300)),
	}

	upPolicy      = path{"spec", "behavior", "scaleUp", "policies"}
	upTolerance   = path{"spec", "behavior", "scaleUp", "tolerance"}
	downTolerance = path{"spec", "behavior", "scaleDown", "tolerance"}
	downWindow    = path{"spec", "behavior", "scaleDown", "stabilizationWindowSeconds"}
	lookAhead     = path{"metadata", "annotations", annotations.LookAheadSeconds}
)

// knobsOf returns what may be changed in a scenario, of which the first part of that length is to choose on.
func knobsOf(s *replay.Scenario, length time.Duration) []knob {
	spec := s.Settings.Spec
	knobs := slices.Concat(
		directionKnobs(s, "scaleUp", spec.Up, upWindows, upPolicies),
		directionKnobs(s, "scaleDown", spec.Down, downWindows, downPolicies))
	if length >= learningTime {
		lead := min(max(time.Minute, (s.Startup+s.LongestDelay()+time.Minute-1).Truncate(time.Minute)), annotations.MaxLookAheadSeconds*time.Second/2)
		knobs = append(knobs, newKnob(lookAhead, quotedSeconds, spec.LookAhead, lead, 2*lead))
	}
	return knobs
}

// directionKnobs has none for a direction that the user has turned off.
func directionKnobs(s *replay.Scenario, direction string, today decision.Rules, windows []time.Duration, policyLists []string) []knob {
	if today.Select == autoscalingv2.DisabledPolicySelect {
		return nil
	}
	field := func(name string) path { return path{"spec", "behavior", direction, name} }
	todaysPolicies := policyLists[0]
	if len(today.Policies) > 0 {
		todaysPolicies = policies(today.Policies...)
	}
	knobs := []knob{
		newKnob(field("stabilizationWindowSeconds"), seconds, today.Window, windows...),
		newKnob(field("policies"), strings.Clone, todaysPolicies, policyLists...),
	}
	if s.Config.Features.Tolerance {
		knobs = append(knobs, newKnob(field("tolerance"), quoted, today.Tolerance.Float(), tolerances...))
	}
	return knobs
}

func newKnob[T comparable](p path, asYAML func(T) string, today T, values ...T) knob {
	k := knob{path: p}
	for _, value := range values {
		if value != today {
			k.values = append(k.values, asYAML(value))
		}
	}
	return k
}

func seconds(d time.Duration) string { return strconv.Itoa(int(d.Seconds())) }

func quoted(number float64) string { return strconv.Quote(strconv.FormatFloat(number, 'f', -1, 64)) }

func quotedSeconds(d time.Duration) string { return quoted(d.Seconds()) }

func pods(value, period int32) autoscalingv2.HPAScalingPolicy {
	return autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: value, PeriodSeconds: period}
}

func percent(value, period int32) autoscalingv2.HPAScalingPolicy {
	return autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: value, PeriodSeconds: period}
}

func policies(list ...autoscalingv2.HPAScalingPolicy) string {
	var items []string
	for _, p := range list {
		items = append(items, fmt.Sprintf("{type: %s, value: %d, periodSeconds: %d}", p.Type, p.Value, p.PeriodSeconds))
	}
	return "[" + strings.Join(items, ", ") + "]"
}
