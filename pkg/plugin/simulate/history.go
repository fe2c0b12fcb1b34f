package simulate

import (
	"context"
	"fmt"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	historyStep = time.Minute
	otherLoads  = "give --prometheus URL or --load FILE"
)

// storedLoad returns the load that the controller has stored for live HPAs.
func (in *Input) storedLoad(ctx context.Context, subjects []*Subject) (*load.Load, error) {
	// HPAs that have one target are compared on one load: the longest that any of them has.
	type demandOf struct {
		target observe.Key
		key    string
	}
	stored := map[demandOf]*load.Series{}
	for _, s := range subjects {
		loads, err := in.cluster.LoadHistory(ctx, s.Live)
		if err != nil {
			return nil, fmt.Errorf("%s: cannot read the stored load: %w; %s", s.Label, err, otherLoads)
		}
		period := in.Manager.PeriodAfter(in.Manager.Settings(s.Stored, time.Now()), nil)
		for _, l := range loads {
			series, of := seriesOf(l, period), demandOf{s.target(), l.Key}
			if len(series.Points) > 0 && (stored[of] == nil || len(series.Points) > len(stored[of].Points)) {
				stored[of] = series
			}
		}
	}
	return recordedLoad(ctx, subjects, historyStep, func(_ context.Context, s *Subject, i int) (*load.Series, error) {
		m := &s.metrics[i]
		series := stored[demandOf{s.target(), m.LoadKey()}]
		switch {
		case !m.Learns():
			return nil, fmt.Errorf("no load is stored for %s, nor for any metric of memory or with a Value target; %s", FullName(m), otherLoads)
		case series == nil:
			return nil, fmt.Errorf("no load is stored for %s; %s. kube-hpa's controller stores it about hourly, for an HPA with the annotation %s",
				FullName(m), otherLoads, annotations.LookAheadSeconds)
		}
		series.Name = FullName(m)
		return series, nil
	})
}

func seriesOf(l decision.Load, period time.Duration) *load.Series {
	series := &load.Series{Holds: period}
	for at, milli := range l.Series.Points() {
		series.Points = append(series.Points, load.Point{Time: at, Value: milli / 1000})
	}
	return series
}
