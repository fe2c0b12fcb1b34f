package live

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// concurrentHPAs is far above querySlots, so that the HPAs of a metrics API that hangs leave room for the others.
// It also bounds the namespaces whose own lists are in memory.
const concurrentHPAs = 256

// Survey calls visit for many of the chosen HPAs at once. It passes each result to take, one at a time and in the order of
// the HPAs, as soon as it and those before it are there.
func Survey[Result any](ctx context.Context, cluster *Cluster, chosen *Chosen, progress *cli.Progress,
	visit func(context.Context, *Namespace, *Autoscaler) Result, take func(Result) error,
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	progress.SetTotal(chosen.Count)
	pending := make(chan chan Result, chosen.Count)
	go func() {
		defer close(pending)
		var visits errgroup.Group
		visits.SetLimit(concurrentHPAs)
		for _, group := range chosen.Groups {
			namespace, autoscalers := group.Open(cluster)
			for _, a := range autoscalers {
				result := make(chan Result, 1)
				pending <- result
				visits.Go(func() error {
					result <- visit(ctx, namespace, a)
					progress.Add(1)
					return nil
				})
			}
		}
	}()
	for result := range pending {
		if err := take(<-result); err != nil {
			return err
		}
	}
	return ctx.Err()
}
