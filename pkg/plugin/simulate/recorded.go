package simulate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
)

// recorder returns the past demand on one of a subject's metrics. Metrics that have one demand get the same pointer.
type recorder func(ctx context.Context, s *Subject, metric int) (*load.Series, error)

// recordedLoad returns a load with a column for each demand, and tells each subject which are its own.
func recordedLoad(ctx context.Context, subjects []*Subject, step time.Duration, record recorder) (*load.Load, error) {
	var all []*load.Series
	places := map[*Subject][]int{}
	for _, s := range subjects {
		for i := range s.metrics {
			series, err := record(ctx, s, i)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.Label, err)
			}
			if s.metrics[i].PerPod() && ptr.Deref(s.Stored.Spec.MinReplicas, 1) == 0 {
				series.MayBeIdle = true
			}
			if !slices.Contains(all, series) {
				all = append(all, series)
			}
			places[s] = append(places[s], slices.Index(all, series))
		}
	}
	l, err := load.FromSeries(step, all)
	if err != nil {
		return nil, err
	}
	for _, s := range subjects {
		for _, place := range places[s] {
			s.columns = append(s.columns, l.Columns[place])
		}
	}
	return l, nil
}
