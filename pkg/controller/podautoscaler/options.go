package podautoscaler

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/tools/cache"

	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/metrics"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/status"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/target"
)

// Options are the controller's flags and feature gates.
type Options struct {
	decision.Defaults
	// SyncPeriod is the period of an HPA that has none of its own.
	SyncPeriod time.Duration
	// Workers is how many decisions are computed, and how many statuses written, at once.
	Workers    int
	MetricsQPS float32
	// Phase places a group of HPAs within the period. schedule.Phase spreads them.
	Phase    func(group string) time.Duration
	Features Features
}

// Features are the feature gates that the controller obeys.
type Features struct {
	status.Features
	SelectionStrategy bool
	SyncPeriod        bool
	Tolerance         bool
	PodLevelResources bool
}

// Clients are everything that the controller talks to.
type Clients struct {
	HPAs, Pods cache.ListerWatcher
	Workloads  target.Sources

	Mapper                  meta.RESTMapper
	Owners                  dynamic.Interface
	ScaleReads, ScaleWrites scale.ScalesGetter
	Metrics                 metrics.API
	Status                  hpaclient.HorizontalPodAutoscalersGetter
	Events                  status.Recorder
}
