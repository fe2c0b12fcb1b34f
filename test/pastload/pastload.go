// Package pastload makes up the loads that an HPA would have learned by now.
package pastload

import (
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
)

// Day is the period of a pattern.
const Day = 24 * time.Hour

// Demand gives a metric's total at a time, in thousandths.
type Demand func(time.Time) float64

// Of returns a load for each metric that the HPA learns from, with a sample a minute for that long before now.
func Of(hpa *hpav2.HorizontalPodAutoscaler, length time.Duration, demand Demand) (loads []decision.Load) {
	config, now := scaling.DefaultConfig(), time.Now()
	for _, metric := range config.Settings(hpa, now).Spec.Metrics {
		if !metric.Learns() {
			continue
		}
		series := &forecast.Series{}
		for at := now.Add(-length); at.Before(now); at = at.Add(time.Minute) {
			series.Observe(at, demand(at))
		}
		loads = append(loads, decision.Load{Key: metric.LoadKey(), Series: series})
	}
	return loads
}

// DailyBurst is a demand of usual, but of burst for an hour each day. The next burst begins that long from now.
func DailyBurst(usual, burst float64, next time.Duration) Demand {
	begins := time.Now().Add(next)
	return func(at time.Time) float64 {
		if (at.Sub(begins)%Day+Day)%Day < time.Hour {
			return burst
		}
		return usual
	}
}

// Span returns the times of a load's first and last point.
func Span(load decision.Load) (first, last time.Time) {
	for at := range load.Series.Points() {
		if first.IsZero() {
			first = at
		}
		last = at
	}
	return first, last
}
