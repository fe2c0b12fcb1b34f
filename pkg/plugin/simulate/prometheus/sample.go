package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

const (
	// longestInterval is Prometheus' own limit: it forgets a series that has no sample for that long.
	longestInterval = 5 * time.Minute
	sampleLength    = 3*longestInterval + time.Minute
	// searchSteps is in how many steps a span is first searched for series.
	searchSteps = 100
	// cAdvisorJitter is how much older than its scrape a sample of cAdvisor may be.
	cAdvisorJitter = 20 * time.Second
)

// sample is the raw series of a selector, for some minutes at each of a few times.
type sample []model.Matrix

// sample looks at the start, the middle and the end of the time in which there are series. It is empty if there are none.
func (s *Server) sample(ctx context.Context, selector string) (seen sample, err error) {
	times, err := s.timesWith(ctx, selector)
	if err != nil || len(times) == 0 {
		return nil, err
	}
	for _, at := range slices.Compact([]time.Time{times[0].Add(sampleLength), times[len(times)/2], times[len(times)-1]}) {
		matrix, err := s.matrix(ctx, func(ctx context.Context, api v1.API) (model.Value, v1.Warnings, error) {
			return api.Query(ctx, fmt.Sprintf("%s[%s]", selector, model.Duration(sampleLength)), at)
		})
		if err != nil {
			return nil, err
		}
		seen = append(seen, matrix)
	}
	return seen, nil
}

// timesWith returns some times at which there are series. It looks at every step only for a workload that seldom runs.
func (s *Server) timesWith(ctx context.Context, selector string) (times []time.Time, err error) {
	count := "count(" + selector + ")"
	answer, err := s.Fetch(ctx, count, s.spanIn(searchSteps))
	if err != nil {
		return nil, err
	}
	if len(answer.Points) == 0 {
		if names, err := s.labelsOf(ctx, selector); err != nil || len(names) == 0 {
			return nil, err
		}
		if answer, err = s.Fetch(ctx, count, s.span); err != nil {
			return nil, err
		}
	}
	for _, point := range answer.Points {
		times = append(times, point.Time)
	}
	return times, nil
}

// spanIn returns the span in at most that many steps.
func (s *Server) spanIn(steps time.Duration) v1.Range {
	coarse := s.span
	coarse.Step = max(coarse.Step, (coarse.End.Sub(coarse.Start) / steps).Truncate(time.Second))
	return coarse
}

func (seen sample) has(test func(*model.SampleStream) bool) bool {
	return slices.ContainsFunc(seen, func(matrix model.Matrix) bool { return slices.ContainsFunc(matrix, test) })
}

// differsIn reports whether a label has several values at one time.
func (seen sample) differsIn(label string) bool {
	name := model.LabelName(label)
	return slices.ContainsFunc(seen, func(matrix model.Matrix) bool {
		return slices.ContainsFunc(matrix, func(series *model.SampleStream) bool { return series.Metric[name] != matrix[0].Metric[name] })
	})
}

// hasCopiesBy reports whether two series of one instance differ in nothing but a label.
func (seen sample) hasCopiesBy(label string) bool {
	values := map[model.Fingerprint]model.LabelValue{}
	return seen.has(func(series *model.SampleStream) bool {
		rest, value := series.Metric.Clone(), series.Metric[model.LabelName(label)]
		delete(rest, model.LabelName(label))
		other, found := values[rest.Fingerprint()]
		values[rest.Fingerprint()] = value
		return found && other != value && rest[model.InstanceLabel] != ""
	})
}

// interval returns the time between two scrapes, of the series that are scraped least often.
func (seen sample) interval() (time.Duration, error) {
	// The usual gap of a series is its lower median, so a missed scrape does not count. One gap alone may be such a miss.
	var longest, single time.Duration
	for _, series := range slices.Concat(seen...) {
		var gaps []time.Duration
		for i := 1; i < len(series.Values); i++ {
			gaps = append(gaps, series.Values[i].Timestamp.Sub(series.Values[i-1].Timestamp).Round(time.Second))
		}
		slices.Sort(gaps)
		switch {
		case len(gaps) > 1:
			longest = max(longest, gaps[(len(gaps)-1)/2], time.Second)
		case len(gaps) == 1:
			single = max(single, gaps[0], time.Second)
		}
	}
	switch interval := cmp.Or(longest, single); {
	case interval == 0:
		return 0, fmt.Errorf("no series has two samples in %s, so the scrape interval is too long", model.Duration(sampleLength))
	case interval > longestInterval+cAdvisorJitter:
		return 0, fmt.Errorf("the scrape interval is %s, and a load needs one of at most %s", model.Duration(interval), model.Duration(longestInterval))
	default:
		return interval, nil
	}
}

// holding returns the shortest window that is sure to hold that many samples.
func holding(samples, interval time.Duration) time.Duration {
	return samples*interval + min(interval, cAdvisorJitter)
}

// rate is as sharp as the scrapes allow, and misses no load between two steps.
func rate(selector string, interval, step time.Duration) string {
	window := holding(2, interval)
	if interval >= step {
		return fmt.Sprintf("irate(%s[%s])", selector, model.Duration(window))
	}
	return fmt.Sprintf("rate(%s[%s])", selector, model.Duration(max(window, step)))
}
