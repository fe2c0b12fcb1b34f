// Package chart draws runs over time: the demand on each metric against the capacity, and the replicas.
package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

const (
	// maxMetrics is how many of an HPA's metrics are drawn.
	maxMetrics = 6
	day        = 24 * time.Hour
)

// Run is a run with the words that go above its charts.
type Run struct {
	*replay.Run
	Title, Subtitle string
}

// panel is one chart. Its series have a value for each of some equal parts of the load, and NaN where a metric has failed.
type panel struct {
	title string
	bytes bool
	// demand is nil in the panel of the replicas.
	demand, supply []float64
	supplyName     string
	// top is the highest value in the panels of this title, of all runs.
	top float64
}

// panelsOf returns the panels of each run: its metrics, and last its replicas.
func panelsOf(runs []Run, parts int) [][]*panel {
	all, tops := make([][]*panel, len(runs)), map[string]float64{}
	for i, run := range runs {
		all[i] = sample(run.Run, parts)
		for _, p := range all[i] {
			for _, value := range slices.Concat(p.demand, p.supply) {
				if value > tops[p.title] {
					tops[p.title] = value
				}
			}
		}
	}
	for _, p := range slices.Concat(all...) {
		p.top = cmp.Or(tops[p.title], 1)
	}
	return all
}

// sample takes from each part the highest count, and the first moment with the highest demand, so that no peak is lost.
func sample(run *replay.Run, parts int) []*panel {
	blank := func() []float64 { return slices.Repeat([]float64{math.NaN()}, parts) }
	metrics := run.Metrics[:min(len(run.Metrics), maxMetrics)]
	var panels []*panel
	for _, m := range metrics {
		p := &panel{title: cli.Line(explain.MetricName(m.Metric)), bytes: explain.CountsBytes(m.Metric), demand: blank(), supply: blank(), supplyName: "capacity at target"}
		if m.TargetType == autoscalingv2.ValueMetricType {
			p.supplyName = "target"
		}
		if m.IsResource() && m.Name == "cpu" {
			p.title += " (cores)"
		}
		panels = append(panels, p)
	}
	replicas := &panel{title: "replicas", supply: make([]float64, parts)}

	partOf := func(at time.Duration) int {
		return min(parts-1, int(float64(at)/float64(run.Load.Length())*float64(parts)))
	}
	for span := range run.Spans() {
		for part := partOf(span.From); part <= partOf(span.To-1); part++ {
			replicas.supply[part] = max(replicas.supply[part], float64(span.Replicas))
			for i, m := range metrics {
				p, demand := panels[i], float64(m.Demand[span.Row].Milli)/1000
				if m.Demand[span.Row].Failed {
					demand = math.NaN()
				}
				if math.IsNaN(p.demand[part]) || demand > p.demand[part] {
					p.demand[part], p.supply[part] = demand, units(m.AtTarget(span.Ready))
				}
			}
		}
	}
	return append(panels, replicas)
}

func units(milli exact.Int) float64 {
	if n, fits := milli.Int64(); fits {
		return float64(n) / 1000
	}
	return math.MaxInt64 / 1000
}

// scale returns a round step, and how many of them, no more than most, reach the panel's top.
func (p *panel) scale(most int) (step float64, steps int) {
	least, unit := p.top/float64(most), 1.0
	if p.demand == nil {
		least = max(least, 1)
	}
	for p.bytes && least > 500*unit {
		unit *= 1024
	}
	unit *= math.Pow(10, math.Floor(math.Log10(least/unit)))
	for _, factor := range []float64{1, 2, 5, 10} {
		step = factor * unit
		if step >= least {
			break
		}
	}
	return step, int(math.Ceil(p.top / step))
}

// label is short enough for an axis: 0.25, 1,500, 20M or 1.5Gi.
func (p *panel) label(value float64) string {
	if p.bytes || p.top < 10_000 || value == 0 {
		return cli.Figure(value, p.bytes)
	}
	return strings.ReplaceAll(humanize.SIWithDigits(value, 2, ""), " ", "")
}

// timeLabel names a time after the load's start, as precisely as labels that are step apart need it.
func timeLabel(l *load.Load, at, step time.Duration) string {
	t := l.Start.Add(at)
	switch {
	case l.Relative:
		return Length(t.Sub(time.Unix(0, 0)).Round(min(time.Second, step)))
	case step < time.Minute:
		return t.Format(time.TimeOnly)
	case l.Length() <= day:
		return t.Format("15:04")
	case step%day == 0:
		return t.Format("Jan 2")
	default:
		return t.Format("Jan 2 15:04")
	}
}

// Length returns a duration such as 1h30m, or 7d12h from two days on.
func Length(d time.Duration) string {
	switch {
	case d < 2*day:
		return cli.Duration(d)
	case d%day == 0:
		return fmt.Sprintf("%dd", d/day)
	default:
		return fmt.Sprintf("%dd%s", d/day, cli.Duration(d%day))
	}
}
