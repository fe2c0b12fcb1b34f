package tune

import (
	"errors"
	"iter"
	"math"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

const (
	// The least gain that counts as clear: a share of today's figure and, for overload, also a time.
	clearOverloadShare = 0.2
	clearOverloadTime  = 5 * time.Minute
	clearCostShare     = 0.02

	// From one half of a load to the next, a candidate's figure seldom grows by more than this share of today's.
	safeCostShare, safeOverloadShare = 0.01, 0.25

	// A candidate may rescale half as often again as today's HPA, and three more times in an hour.
	rescaleFactor, extraRescalesPerHour = 1.5, 3
)

// goal is the value of --least: the figure to lower, while the other must not rise.
type goal string

const (
	leastOverload goal = "overload"
	leastCost     goal = "cost"
)

func (g *goal) String() string { return string(*g) }

// Type implements pflag.Value.
func (*goal) Type() string { return "string" }

// Set implements pflag.Value.
func (g *goal) Set(value string) error {
	if goal(value) != leastOverload && goal(value) != leastCost {
		return errors.New("it must be overload or cost")
	}
	*g = goal(value)
	return nil
}

// needs has, for each row of the load, the ready pods that it takes to stay below some lines.
type needs struct {
	// serving is the line of overload, and spare leaves a tenth of that unused.
	serving, spare []int32
	// nearTarget keeps the metrics that have no capacity within a tenth of their targets.
	nearTarget []int32
}

// tally is what an HPA did in a part of the load.
type tally struct {
	length time.Duration
	// These are the times above each line of needs.
	overloaded, withoutSpare, farOverTarget time.Duration
	// missingSeconds sums the pods that were lacking, so it tells a deep overload from a slight one.
	replicaSeconds, missingSeconds float64
	rescales                       int
}

func (n *needs) tally(spans iter.Seq[replay.Span]) (t tally) {
	var replicas int32
	for span := range spans {
		length := span.To - span.From
		if t.length > 0 && span.Replicas != replicas {
			t.rescales++
		}
		replicas = span.Replicas
		t.length += length
		t.replicaSeconds += float64(replicas) * length.Seconds()
		if missing := n.serving[span.Row] - span.Ready; missing > 0 {
			t.overloaded += length
			t.missingSeconds += float64(missing) * length.Seconds()
		}
		if span.Ready < n.spare[span.Row] {
			t.withoutSpare += length
		}
		if span.Ready < n.nearTarget[span.Row] {
			t.farOverTarget += length
		}
	}
	return t
}

func sum(parts []tally) (t tally) {
	for _, part := range parts {
		t.length += part.length
		t.overloaded += part.overloaded
		t.withoutSpare += part.withoutSpare
		t.farOverTarget += part.farOverTarget
		t.replicaSeconds += part.replicaSeconds
		t.missingSeconds += part.missingSeconds
		t.rescales += part.rescales
	}
	return t
}

func (t tally) costsNoMore(today tally) bool { return t.replicaSeconds <= today.replicaSeconds }

func (t tally) servesNoWorse(today tally) bool {
	return t.overloaded <= today.overloaded && t.missingSeconds <= today.missingSeconds && t.farOverTarget <= today.farOverTarget
}

func (t tally) allowedRescales() float64 {
	return rescaleFactor*float64(t.rescales) + extraRescalesPerHour*t.length.Hours()
}

// flaw says in which way an HPA is worse than today's, or is empty.
func (t tally) flaw(today tally, allowedRescales float64) string {
	switch {
	case !t.costsNoMore(today):
		return "takes more replica-hours"
	case !t.servesNoWorse(today):
		return "serves the load worse"
	case float64(t.rescales) > allowedRescales:
		return "rescales too often"
	default:
		return ""
	}
}

// withinLimit reports whether the figure that must not rise has not. Where today's HPA is never overloaded, the
// cheapest that is not either would be so at the next peak. So it must keep the same room to spare.
func (g goal) withinLimit(t, today tally) bool {
	if g == leastOverload {
		return t.costsNoMore(today)
	}
	return t.servesNoWorse(today) && (today.overloaded > 0 || t.withoutSpare <= today.withoutSpare)
}

// margin is 0 at the limit, and 1 or more where the figure that must not rise is safely below it.
func (g goal) margin(t, today tally) float64 {
	switch {
	case g == leastOverload:
		return (today.replicaSeconds - t.replicaSeconds) / (1 + safeCostShare*today.replicaSeconds)
	case today.overloaded == 0:
		return 1
	default:
		return (today.overloaded - t.overloaded).Seconds() / (safeOverloadShare * today.overloaded.Seconds())
	}
}

// direction is that in which a target gains on the goal.
func (g goal) direction() int {
	if g == leastOverload {
		return -1
	}
	return 1
}

// loss is the figure to lower, on a scale where 0.05 is about 5% of the overload, or 1% of the cost.
// The last tenth of the overload counts for little, since it is mostly luck, and so do the last minutes.
func (g goal) loss(t, today tally) float64 {
	if g == leastOverload {
		return math.Log((t.overloaded + today.overloaded/10 + clearOverloadTime).Seconds())
	}
	return 5 * math.Log1p(t.replicaSeconds)
}

func (g goal) gainsClearly(t, today tally) bool {
	if g == leastOverload {
		gain := today.overloaded - t.overloaded
		return gain >= clearOverloadTime && gain.Seconds() >= clearOverloadShare*today.overloaded.Seconds()
	}
	gain := today.replicaSeconds - t.replicaSeconds
	return gain > 0 && gain >= clearCostShare*today.replicaSeconds
}
