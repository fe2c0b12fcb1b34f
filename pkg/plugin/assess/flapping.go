package assess

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// An HPA flaps if its count has swung flapSwings times within flapWindow. A day's load has two swings, and each spike two more.
const (
	flapWindow = 30 * time.Minute
	flapSwings = 5
	// swingFactor keeps a move between 10 and 12 from being a swing.
	swingFactor = 1.5
	// resets is how often an HPA sets one count before it is taken to be fighting someone.
	resets = 3
)

func (e *Assessment) flaps(context.Context) []Finding {
	return e.mark(Flapping, e.flapping(e.rescales))
}

// flapping returns the cause of the mark Flapping, or nothing. A rescale does not show who undid it, and KEDA does so whenever the target sleeps.
func (e *Assessment) flapping(past history) string {
	if cause := e.fights(); cause != "" {
		return cause
	}
	cause := past.flaps(e.Input.Now)
	if e.OwnedByKEDA() {
		return strings.Replace(cause, someone, "KEDA or another tool", 1)
	}
	return cause
}

// flaps judges by the rescales alone.
func (h history) flaps(now time.Time) string {
	var counts, set []int32
	for _, s := range h {
		if now.Sub(s.at) <= flapWindow {
			counts = append(counts, s.from, s.to)
			set = append(set, s.to)
		}
	}
	if len(set) >= resets && slices.Min(set) == slices.Max(set) {
		return undone(set[0])
	}
	if n := swings(counts); n >= flapSwings {
		return fmt.Sprintf("%d swings between %d and %d in %s", n, slices.Min(counts), slices.Max(counts), cli.Duration(flapWindow))
	}
	return ""
}

const someone = "something"

func undone(replicas int32) string {
	return fmt.Sprintf("set to %d again and again; %s undoes it", replicas, someone)
}

// fights returns the cause of the mark Flapping if the status has counted the resets, whose rescales it does not all keep.
func (e *Assessment) fights() string {
	old := func(at time.Time) bool { return e.Input.Now.Sub(at) > flapWindow }
	for _, i := range e.Status.RecentInterventions {
		sleepsOrWakes := e.OwnedByKEDA() && (i.From == 0 || i.To == 0)
		if i.Type != hpav2.InterventionScaledByOther || i.Count == nil || i.FirstTime == nil || sleepsOrWakes {
			continue
		}
		if recent := slices.DeleteFunc(spread(i.FirstTime.Time, i.Time.Time, *i.Count), old); len(recent) >= resets {
			return undone(i.From)
		}
	}
	return ""
}

// swings counts the rises and falls, however many steps each takes. Zero counts as 1, since to sleep and wake is by design.
func swings(counts []int32) (n int) {
	var low, high float64
	var rising, falling bool
	for i, replicas := range counts {
		count := float64(max(replicas, 1))
		if i == 0 {
			low, high = count, count
		}
		low, high = min(low, count), max(high, count)
		switch {
		case !rising && count >= low*swingFactor:
			rising, falling, high = true, false, count
			n++
		case !falling && high >= count*swingFactor:
			rising, falling, low = false, true, count
			n++
		}
	}
	return n
}
