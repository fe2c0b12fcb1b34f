package podautoscaler

import (
	"time"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/internal/sources"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// Options are the controller's flags and feature gates.
type Options struct {
	scaling.Config
	Sources sources.Config
	// Workers sizes the pools, so that one namespace can have at least that many requests of each kind in flight.
	Workers int
	// APIQPS and APIBurst limit each kind of request to the API server, and are where the rate of each metrics API
	// starts. MetricsQPS is how far that may grow.
	APIQPS, MetricsQPS float32
	APIBurst           int
	// Phase places a group of HPAs within the period. schedule.Phase spreads them.
	Phase func(group string) time.Duration
	// OnListed is called once the HPAs have been listed. None is synced before that.
	OnListed func()
}

// Clients are everything that the controller talks to. They have no limits of their own: the controller applies those.
type Clients struct {
	cache.Sources
	HPAs    Feed
	Metrics metricsapi.API
	Events  report.Recorder
	// Histories is nil to store no load history.
	Histories *loadhistory.Client
}
