package podautoscaler

import (
	"context"
	"sync"
	"time"

	toolscache "k8s.io/client-go/tools/cache"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Kind is how some HPAs are served.
type Kind struct {
	// APIVersion is empty for the native kind.
	APIVersion string
	// Status is nil if the statuses and events are another controller's. Signs is set if that one would write them too.
	Status hpaclient.HorizontalPodAutoscalersGetter
	Signs  bool
	// NativeHPAs and Decided may be nil.
	NativeHPAs scaling.NativeHPAs
	Decided    func(hpa report.Identity, target observe.Key, r *decision.Result, nextSync time.Time)
}

// Feed tells of HPAs until ctx ends, one change at a time, and returns once they are listed.
// One that changes its Kind is deleted and added.
type Feed func(ctx context.Context, running *sync.WaitGroup, changed func(kind *Kind, before, after *report.Stored))

// Watch feeds HPAs of one Kind.
func Watch(source toolscache.ListerWatcher, kind *Kind) Feed {
	return func(ctx context.Context, running *sync.WaitGroup, changed func(*Kind, *report.Stored, *report.Stored)) {
		tell := func(before, after *report.Stored) { changed(kind, before, after) }
		toolscache.WaitFor(ctx, "", cache.StartInformer(ctx, running, source, &hpav2.HorizontalPodAutoscaler{}, report.Encode, tell).Synced())
	}
}
