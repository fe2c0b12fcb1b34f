package trouble

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/adapter"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/takeover"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

func TestNeverWorseBesideStock(t *testing.T) {
	sum := expectNoLoss(t, labelled, *scenarios)
	if worse := sum.worse(); len(worse) > 0 && *scenarios >= enoughForTotals {
		t.Errorf("the totals are worse than stock's: %v", worse)
	}
}

// mishap strikes only the chart's controller, so stock alone has none.
type mishap string

const (
	noMishap     mishap = "none"
	leaderKilled mishap = "the leader is killed"
	upgraded     mishap = "it is upgraded"
	allKilled    mishap = "every replica is killed"
	hung         mishap = "every replica hangs"
	cutOff       mishap = "it is cut off from the API server"
	halfReached  mishap = "only some requests reach the webhook"
)

// mishapOf gives half of the scenarios one, at about the time of their own trouble.
func mishapOf(s scenario) (m mishap, from, until time.Duration) {
	all := []mishap{leaderKilled, upgraded, allKilled, hung, cutOff, halfReached}
	from = 15*time.Second + time.Duration(chance(s.seed, "mishap from", 0)*float64(90*time.Second))
	until = max(from+20*time.Second, s.troubleEnds())
	i := int(chance(s.seed, "mishap", 0) * 2 * float64(len(all)))
	switch {
	case i >= len(all):
		return noMishap, 0, 0
	case all[i] == leaderKilled:
		until = from + 17*time.Second
	case all[i] == upgraded:
		until = from + 2*time.Second
	}
	return all[i], from, until
}

// chart is the chart's controller, beside stock's. One gate stands for those of all replicas.
type chart struct {
	world *world
	// gate is nil while no replica runs.
	gate atomic.Pointer[takeover.Gate]
	// struck is the mishap of the moment, or nil.
	struck   atomic.Pointer[mishap]
	requests atomic.Int64
}

// labelled starts both controllers, on HPAs that have the label.
func labelled(w *world) (stop func()) {
	c := &chart{world: w}
	flags := defaultFlags
	flags.webhook = c
	stopStock, stopOurs := flags.start(w), virtual.Run(klog.Logger{}, c.run)
	return func() {
		stopOurs()
		stopStock()
	}
}

func (c *chart) run(ctx context.Context) {
	m, from, until := mishapOf(c.world.scenario)
	var running sync.WaitGroup
	defer running.Wait()
	var lead func(context.Context)
	start := func(ctx context.Context) { lead = c.startReplicas(ctx, &running) }
	beforeMishap, end := context.WithDeadline(ctx, c.world.zero.Add(from))
	defer end()
	switch m {
	case allKilled, hung, cutOff:
		start(beforeMishap)
	default:
		start(ctx)
	}
	if m == halfReached {
		running.Go(func() { lead(ctx) })
		<-beforeMishap.Done()
	} else {
		lead(beforeMishap)
	}
	c.struck.Store(&m)
	if sleep(ctx, until-c.world.now()) != nil {
		return
	}
	c.struck.Store(nil)
	switch m {
	case allKilled, hung, cutOff:
		start(ctx)
		lead(ctx)
	case leaderKilled, upgraded, noMishap:
		lead(ctx)
	}
}

// startReplicas returns what runs a leader among them.
func (c *chart) startReplicas(ctx context.Context, running *sync.WaitGroup) (lead func(context.Context)) {
	w := c.world
	terms := &takeover.Terms{Period: defaultPeriod, DownWindow: defaultWindow, Mapper: w.Clients().Mapper}
	registry := natives.Start(ctx, running, natives.Sources{HPAs: w.HPAs.Source(), Namespaces: w.Namespaces.Source()})
	gate := takeover.NewGate(terms, registry, w.Clients().Events)
	c.gate.Store(gate)
	publish := func(ctx context.Context, report *takeover.Report) error {
		err := w.reachServer(ctx)
		if err == nil {
			gate.Receive(report, time.Now())
		}
		return err
	}
	a := &adapter.Adapter{
		Terms: terms, Natives: registry, Series: takeover.NewSeries(gate), Native: ownWrites{chart: c}, CustomHPAs: virtual.NewCluster().HPAs.Source(), Publish: publish,
	}
	return func(ctx context.Context) {
		if ctx.Err() == nil {
			clients, options := oursIn(w, defaultPeriod)
			a.Adapt(&clients)
			podautoscaler.Run(ctx, clients, options)
		}
	}
}

// call returns the gate that a request of the API server reaches, or nil.
func (c *chart) call(ctx context.Context) *takeover.Gate {
	switch m := c.struck.Load(); {
	case m == nil:
	case *m == allKilled:
		return nil
	case *m == hung, *m == halfReached && c.world.luck("reached", c.requests.Add(1)) < 0.5:
		_ = sleep(ctx, time.Second)
		return nil
	}
	return c.gate.Load()
}

func (c *chart) admitScale(ctx context.Context, resource schema.GroupResource, sent *autoscalingv1.Scale) error {
	gate, stored := c.call(ctx), c.world.Scale(sent.Namespace, sent.Name)
	if gate == nil && stored != nil && sent.Spec.Replicas < stored.Spec.Replicas {
		gate = c.call(ctx)
	}
	if gate == nil || stored == nil {
		return nil
	}
	if err := gate.Scale(resource, sent.Namespace, sent.Name, stored.Spec.Replicas, sent.Spec.Replicas); err != nil {
		return errors.Join(c.world.reachServer(ctx), apierrors.NewForbidden(resource, sent.Name, err))
	}
	return nil
}

// admitStatus lets the webhook replace the status, and returns the stored HPA or nil.
func (c *chart) admitStatus(ctx context.Context, sent *hpav2.HorizontalPodAutoscaler, replace replaceFunc) *hpav2.HorizontalPodAutoscaler {
	gate, stored := c.call(ctx), c.world.HPAs.Get(sent.Namespace, sent.Name)
	if gate != nil && stored != nil {
		if status := replace(gate, stored, sent); status != nil {
			sent.Status = *status
		}
	}
	return stored
}

// updateStatus writes nothing for a status that is the stored one, as in an API server.
func (c *chart) updateStatus(ctx context.Context, sent *hpav2.HorizontalPodAutoscaler, replace replaceFunc) (*hpav2.HorizontalPodAutoscaler, error) {
	stored := c.admitStatus(ctx, sent, replace)
	if stored != nil && stored.ResourceVersion == sent.ResourceVersion && equality.Semantic.DeepEqual(stored.Status, sent.Status) {
		return stored, c.world.reachServer(ctx)
	}
	return c.world.HorizontalPodAutoscalers(sent.Namespace).UpdateStatus(ctx, sent, metav1.UpdateOptions{})
}

type replaceFunc func(gate *takeover.Gate, stored, sent *hpav2.HorizontalPodAutoscaler) *hpav2.HorizontalPodAutoscalerStatus

// ownWrites is the leader's client of native HPAs, whose invitations pass through the webhook.
type ownWrites struct {
	hpaclient.HorizontalPodAutoscalerInterface
	chart *chart
}

func (o ownWrites) HorizontalPodAutoscalers(namespace string) hpaclient.HorizontalPodAutoscalerInterface {
	return ownWrites{o.chart.world.HorizontalPodAutoscalers(namespace), o.chart}
}

func (o ownWrites) List(context.Context, metav1.ListOptions) (*hpav2.HorizontalPodAutoscalerList, error) {
	return nil, errors.New("only a count for a target that stock has needs a list")
}

func (o ownWrites) UpdateStatus(ctx context.Context, sent *hpav2.HorizontalPodAutoscaler, options metav1.UpdateOptions) (*hpav2.HorizontalPodAutoscaler, error) {
	if options.FieldManager != takeover.InviteManager {
		return o.HorizontalPodAutoscalerInterface.UpdateStatus(ctx, sent, options)
	}
	dryRun := len(options.DryRun) > 0
	answer := func(_ *takeover.Gate, stored, _ *hpav2.HorizontalPodAutoscaler) *hpav2.HorizontalPodAutoscalerStatus {
		return takeover.AnswerInvitation(&stored.Status, dryRun)
	}
	if !dryRun {
		return o.chart.updateStatus(ctx, sent, answer)
	}
	o.chart.admitStatus(ctx, sent, answer)
	return sent, o.chart.world.Intercept(ctx, virtual.WriteStatus, sent.Name)
}

// stocksWrites is stock's client of HPAs.
type stocksWrites struct {
	hpaclient.HorizontalPodAutoscalerInterface
	chart *chart
}

func (s stocksWrites) HorizontalPodAutoscalers(string) hpaclient.HorizontalPodAutoscalerInterface {
	return s
}

func (s stocksWrites) UpdateStatus(ctx context.Context, sent *hpav2.HorizontalPodAutoscaler, _ metav1.UpdateOptions) (*hpav2.HorizontalPodAutoscaler, error) {
	return s.chart.updateStatus(ctx, sent, (*takeover.Gate).Status)
}
