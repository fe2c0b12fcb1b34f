package why

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/kube-hpa/kube-hpa/pkg/kubectl/describe"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

var runners = map[live.Runner]string{
	live.Stock:         "stock Kubernetes, not kube-hpa",
	live.KubeHPA:       "kube-hpa",
	live.UnknownRunner: "unknown",
}

// status shows what the cluster's controller last did, and the values and conditions that it reported.
func (e *explanation) status(heading []string) string {
	var rows [][]string
	for i, m := range e.values(e.Status.CurrentMetrics) {
		value, target := cli.Figures.ValueAndTarget(&m)
		rows = append(rows, []string{explain.MetricName(&e.Settings.Spec.Metrics[i]) + ":", value + ", for a target of " + target})
	}
	for _, c := range e.Status.Conditions {
		rows = append(rows, []string{string(c.Type) + ":", fmt.Sprintf("%s, %s", c.Status, cmp.Or(c.Message, c.Reason))})
	}
	return cli.Table("", heading, []string{"Controller:", runners[e.Runner]}, []string{"It decided:", e.verdict()}) + cli.Table("  ", rows...)
}

func (e *explanation) verdict() string {
	s := &e.Status
	if len(s.Conditions) == 0 {
		return "nothing yet"
	}
	text := describe.Move(s.CurrentReplicas, s.DesiredReplicas)
	if failure := e.Reported.Stopped(); failure != nil {
		// Stock leaves the desired count of an earlier sync, or 0.
		text = "no new count, because of " + failure.ConditionReason
	}
	if s.LastScaleTime != nil {
		text += fmt.Sprintf("; it last scaled %s ago", duration.HumanDuration(max(0, time.Since(s.LastScaleTime.Time))))
	}
	if !e.Reported.Current {
		text += "; the spec has changed since"
	}
	return text
}
