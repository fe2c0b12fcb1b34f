package differential

import (
	"context"
	"strconv"
	"sync"
	"testing/synctest"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/scale"
	"k8s.io/klog/v2"
	stock "k8s.io/kubernetes/pkg/controller/podautoscaler"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/internal/stockmetrics"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/virtual"
	"github.com/kube-hpa/kube-hpa/test/virtual/stockapi"
)

// stockAPI runs stock's controller on a side's cluster.
type stockAPI struct {
	side   *side
	scales scale.ScalesGetter
	log    stockLog
}

func newStock() *side {
	s := newOurs()
	s.stock = &stockAPI{side: s, scales: s.Cluster}
	return s
}

func (a *stockAPI) start(f flags) (stop func()) {
	pods, hpas := stockapi.NewPodInformer(a.side.Cluster), stockapi.NewHPAInformer(a.side.Cluster)
	// Events are read from the log, which no spam filter thins out.
	client := stockapi.Client{Cluster: a.side.Cluster}
	values := func(_ string, m *decision.Metric) ([]metricsapi.Value, error) { return a.side.world.listValues(m.Name) }
	metrics := stockmetrics.Answers{
		Usage:  func(string, string) ([]metricsv1beta1.PodMetrics, error) { return a.side.world.listUsage() },
		Values: values,
	}
	tolerance, err := strconv.ParseFloat(f.Tolerance, 64)
	utilruntime.Must(err)

	// The caches fill first, or stock would poll for them and sync 100 ms after us.
	stopPods, stopHPAs := virtual.Run(logr.Discard(), pods.RunWithContext), virtual.Run(logr.Discard(), hpas.RunWithContext)
	stopController := virtual.Run(logr.New(&a.log), func(ctx context.Context) {
		stock.NewHorizontalController(ctx, client, a.scales, client, virtual.Mapper, metrics.Client(),
			hpas, pods, f.Period, f.Window, tolerance, f.CPUInitialization, f.ReadinessDelay).Run(ctx, 1)
	})
	return func() {
		stopController()
		stopHPAs()
		stopPods()
		synctest.Wait()
	}
}

// stockLog picks events and the recommendation out of stock's log.
type stockLog struct {
	mu          sync.Mutex
	reasons     []string
	recommended *int32
}

func (l *stockLog) Info(_ int, message string, pairs ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := 0; i+1 < len(pairs); i += 2 {
		switch {
		case message == "Event occurred" && pairs[i] == "reason" && pairs[1] == klog.KRef(namespace, hpaName):
			l.reasons = append(l.reasons, pairs[i+1].(string))
		case (message == "Proposing desired replicas" || message == "Proposing desired replicas from zero") && pairs[i] == "desiredReplicas":
			l.recommended = new(pairs[i+1].(int32))
		}
	}
}

func (l *stockLog) take(events sets.Set[string]) *int32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	events.Insert(l.reasons...)
	recommended := l.recommended
	l.reasons, l.recommended = nil, nil
	return recommended
}

func (*stockLog) Init(logr.RuntimeInfo)            {}
func (*stockLog) Enabled(level int) bool           { return level <= 4 }
func (*stockLog) Error(error, string, ...any)      {}
func (l *stockLog) WithValues(...any) logr.LogSink { return l }
func (l *stockLog) WithName(string) logr.LogSink   { return l }
