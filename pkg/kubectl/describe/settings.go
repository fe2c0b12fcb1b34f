package describe

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// dateAndTime has a fixed width.
const dateAndTime = time.DateTime + " -0700"

// settings returns the rows for the spec fields and annotations that are in force, and for the annotations that are not.
func settings(hpa *hpav2.HorizontalPodAutoscaler, now time.Time) [][]string {
	values, problems := annotations.Parse(hpa.Annotations)
	var rows [][]string
	if strategy := values.StrategyInForce(hpa.Spec.SelectionStrategy); strategy != nil {
		rows = append(rows, row("Selection strategy:", string(*strategy)+source(hpa.Spec.SelectionStrategy, values.SelectionStrategy)))
	}
	if period := values.PeriodInForce(periodField(hpa.Spec)); period != nil {
		text := fmt.Sprintf("%ds%s", *period, source(periodField(hpa.Spec), values.SyncPeriodSeconds))
		rows = append(rows, row("Sync period:", text))
	}
	if values.Pause.Requested {
		rows = append(rows, row("Paused:", pause(values, now)))
	}
	if f := values.Fallback; f.Replicas > 0 {
		rows = append(rows, row("Fallback:", fmt.Sprintf("at least %d, once a metric has been invalid for %.0fs", min(f.Replicas, values.Calendar.HighestMax(hpa.Spec.MaxReplicas)), f.After.Seconds())))
	}
	rows = append(rows, aheadRows(values, calendar.BaseOf(&hpa.Spec), now)...)
	for _, s := range values.Sources {
		rows = append(rows, row("Source:", s.String()))
	}
	for _, p := range problems {
		rows = append(rows, row("Bad annotation:", fmt.Sprintf("%s; %s", strings.TrimPrefix(p.String(), "annotation "), p.Effect())))
	}
	for _, key := range annotations.UnknownKeys(scaling.WithoutInvalidMark(hpa.Annotations)) {
		rows = append(rows, row("Bad annotation:", key+" is unknown, so it is ignored"))
	}
	return rows
}

func periodField(spec hpav2.HorizontalPodAutoscalerSpec) *int32 {
	if spec.Behavior == nil {
		return nil
	}
	return spec.Behavior.SyncPeriodSeconds
}

// source says where a value in force comes from, unless that is plain from the spec.
func source[T comparable](field *T, annotation T) string {
	var unset T
	switch {
	case field == nil:
		return " (by annotation)"
	case annotation != unset && annotation != *field:
		return fmt.Sprintf(" (the field wins over the annotation's %v)", annotation)
	default:
		return ""
	}
}

func pause(values annotations.Values, now time.Time) string {
	until := values.Pause.Until
	switch {
	case until.IsZero():
		return "yes, until " + annotations.Paused + " is removed"
	case values.PausedAt(now):
		return fmt.Sprintf("yes, for another %s (until %s)", duration.HumanDuration(until.Sub(now)), until.In(now.Location()).Format(dateAndTime))
	default:
		return "no, the pause ended at " + until.In(now.Location()).Format(dateAndTime)
	}
}
