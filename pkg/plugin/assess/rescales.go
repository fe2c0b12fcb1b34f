package assess

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// eventLifetime is how long an API server keeps an event by default.
const eventLifetime = time.Hour

// step is one count that the HPA has set.
type step struct {
	at time.Time
	// from equals to if it is not known.
	from, to int32
	// reason has the name of the metric behind the step.
	reason string
	// ratio is that metric's value over its target, or 0 if it is not known.
	ratio float64
}

// history is in order, the oldest first.
type history []step

// readRescales takes them from the status if that has them, and otherwise from events.
func (e *Assessment) readRescales(ctx context.Context) {
	if storesRescales(&e.Status) {
		e.rescales = fromStatus(e.Status.RecentRescales)
	}
	if !NeedsEvents(&e.Status, e.Input.Now) {
		return
	}
	events, err := e.EventsAbout(ctx, e.UID, explain.RescaleReason)
	if err != nil {
		e.Unread = append(e.Unread, "cannot read events, so a mark may be missing: "+plaintext.Error(err))
	}
	e.rescales = fromEvents(events, e.Input.Now)
}

// storesRescales looks at the time too, since stock's controller leaves the list as it finds it.
func storesRescales(status *hpav2.HorizontalPodAutoscalerStatus) bool {
	return len(status.RecentRescales) > 0 && !status.RecentRescales[0].Time.Before(status.LastScaleTime)
}

// NeedsEvents reports whether only events tell of recent rescales.
func NeedsEvents(status *hpav2.HorizontalPodAutoscalerStatus, now time.Time) bool {
	return !storesRescales(status) && status.LastScaleTime != nil && now.Sub(status.LastScaleTime.Time) <= eventLifetime
}

func fromStatus(rescales []hpav2.Rescale) (h history) {
	for _, r := range slices.Backward(rescales) {
		s := step{at: r.Time.Time, from: r.From, to: r.To, ratio: Ratio(r.Metric)}
		if r.Metric != nil {
			s.reason = r.Metric.Name
		}
		h = append(h, s)
	}
	return h
}

var (
	newSize = regexp.MustCompile(`New size: (\d+)`)
	// oldSize is only in the events of kube-hpa's controller.
	oldSize = regexp.MustCompile(`; old size: (\d+)`)
)

// noSize stands for a size that an event does not give.
const noSize = -1

func fromEvents(events []*corev1.Event, now time.Time) (h history) {
	for _, event := range events {
		s := step{from: sizeIn(event.Message, oldSize), to: sizeIn(event.Message, newSize), reason: event.Message}
		if s.to == noSize {
			continue
		}
		for _, at := range timesOf(event, now.Add(-eventLifetime)) {
			s.at = at
			h = append(h, s)
		}
	}
	slices.SortStableFunc(h, func(a, b step) int { return a.at.Compare(b.at) })
	for i := range h {
		if h[i].from == noSize {
			h[i].from = h[max(i-1, 0)].to
		}
	}
	return h
}

func sizeIn(message string, pattern *regexp.Regexp) int32 {
	match := pattern.FindStringSubmatch(message)
	if match == nil {
		return noSize
	}
	size, err := strconv.ParseInt(match[1], 10, 32)
	if err != nil {
		return noSize
	}
	return int32(size)
}

// timesOf returns when an event occurred, since a given time.
func timesOf(event *corev1.Event, since time.Time) []time.Time {
	first, last, count := event.FirstTimestamp.Time, event.LastTimestamp.Time, event.Count
	// The count of a combined event is that of other messages too.
	if strings.HasPrefix(event.Message, "(combined from similar events)") {
		count = 1
	}
	// An event that has expired is created again with its old count, so nothing between the two is recent.
	return slices.DeleteFunc(spread(first, last, count), func(at time.Time) bool {
		return at.Before(since) || at.After(first) && at.Before(last) && at.Before(event.CreationTimestamp.Time)
	})
}

// spread takes repeats to be evenly spread. Their record keeps only the first time, the last, and a count that may be weeks old.
func spread(first, last time.Time, count int32) []time.Time {
	const most = 100
	gap := last.Sub(first) / time.Duration(max(count-1, 1))
	times := []time.Time{last}
	for back := int32(1); back < min(count, most); back++ {
		if back == count-1 {
			return append(times, first)
		}
		times = append(times, last.Add(-gap*time.Duration(back)))
	}
	return times
}
