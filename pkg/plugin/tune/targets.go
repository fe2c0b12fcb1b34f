package tune

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

const (
	// levelRatio is the target of one level over that of the level below. Today's target is at level 0.
	levelRatio = 1.01
	// The levels reach from a quarter of today's target to ten times it.
	lowestLevel, highestLevel = -140, 232
	// fullest is the share of a pod's capacity by which the HPA must have begun to scale up. A pod with no limit may use
	// any amount in a replay, but a real one that is full shows no more, and an HPA that waits for more would never scale.
	fullest = 0.95
)

// target is the target of a metric that more pods relieve. Its amounts are percentages, or thousandths.
type target struct {
	// index is the place in spec.metrics.
	index  int
	path   path
	metric replay.Metric
	today  float64
	// full is the target at which a pod serves all that it can.
	full float64
	// todaysThreshold is the value above which today's HPA scales up.
	todaysThreshold float64
}

func newTarget(index int, m replay.Metric, capacity exact.Int, upTolerance float64) target {
	t := target{index: index, metric: m, today: m.Target.Float(), full: capacity.Float()}
	t.todaysThreshold = t.today * (1 + upTolerance)
	source := strings.ToLower(string(m.Type[:1])) + string(m.Type[1:])
	field := "averageValue"
	if t.isPercentage() {
		field = "averageUtilization"
		t.full *= 100 / m.Request.Float()
	}
	t.path = path{"spec", "metrics", strconv.Itoa(index), source, "target", field}
	return t
}

func (t target) isPercentage() bool {
	return t.metric.TargetType == autoscalingv2.UtilizationMetricType
}

// leavesHeadroom reports whether the HPA scales up before its pods are full, or at least no later than today.
func (t target) leavesHeadroom(level int, upTolerance float64) bool {
	amount := t.at(level)
	return (amount < t.full || amount <= t.today) && amount*(1+upTolerance) <= max(t.todaysThreshold, fullest*t.full)
}

// isTight reports whether a target is raised to where pods that are on it are nearly full.
func (t target) isTight(amount float64) bool { return amount > max(t.today, fullest*t.full) }

// nearest returns the nearest level that is allowed.
func (t target) nearest(level int, upTolerance float64) int {
	level = min(max(level, lowestLevel), highestLevel)
	for level > lowestLevel && !t.leavesHeadroom(level, upTolerance) {
		level--
	}
	return level
}

// at returns the target at a level, as one would write it.
func (t target) at(level int) float64 {
	if level == 0 {
		return t.today
	}
	amount := t.today * math.Pow(levelRatio, float64(level))
	step := t.step(amount)
	return max(1, math.Round(amount/step)) * step
}

// step returns the distance between the targets near an amount: 1%, or 1 to 2 parts in a hundred.
func (t target) step(amount float64) float64 {
	if t.isPercentage() {
		return 1
	}
	unit, _ := t.unit(amount)
	hundredth := unit * math.Pow10(int(math.Floor(math.Log10(amount/unit)))-2)
	switch digits := amount / hundredth; {
	case digits < 200:
		return max(1, 2*hundredth)
	case digits < 500:
		return max(1, 5*hundredth)
	default:
		return max(1, 10*hundredth)
	}
}

// unit returns the thousandths in the unit that an amount is written in, and its suffix.
func (t target) unit(amount float64) (unit float64, suffix string) {
	if amount < 1000 {
		return 1, "m"
	}
	base, suffixes := 1000.0, []string{"k", "M", "G", "T", "P"}
	if t.metric.BinaryTarget {
		base, suffixes = 1024, []string{"Ki", "Mi", "Gi", "Ti", "Pi"}
	}
	unit = 1000
	for _, larger := range suffixes {
		if amount >= unit*base {
			unit, suffix = unit*base, larger
		}
	}
	return unit, suffix
}

// isRound reports whether the target is today's, or one such as 75% or 450m.
func (t target) isRound(level int) bool {
	amount := t.at(level)
	return amount == t.today || math.Mod(math.Round(amount/t.step(amount)), 5) == 0
}

// edit returns false at a level that has today's target.
func (t target) edit(level int) (edit, bool) {
	amount := t.at(level)
	value := strconv.FormatFloat(amount, 'f', 0, 64)
	if !t.isPercentage() {
		unit, suffix := t.unit(amount)
		value = fmt.Sprintf(`"%.4g%s"`, amount/unit, suffix)
	}
	return edit{t.path, value}, amount != t.today
}
