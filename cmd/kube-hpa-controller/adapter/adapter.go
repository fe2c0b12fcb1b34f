// Package adapter connects the controller to the HPAs of a cluster whose own controller runs too:
// those of the custom kind, and the native ones that have the label.
package adapter

import (
	"context"
	"slices"
	"sync"
	"time"

	toolscache "k8s.io/client-go/tools/cache"

	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/takeover"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Adapter is what the leader needs beside the controller's own clients.
type Adapter struct {
	Terms   *takeover.Terms
	Natives *natives.Registry
	Series  *takeover.Series
	// Native and Custom are the clients of both kinds, and CustomHPAs lists the second.
	Native, Custom hpaclient.HorizontalPodAutoscalersGetter
	CustomHPAs     toolscache.ListerWatcher
	// Publish stores a report. It is nil without a webhook.
	Publish func(context.Context, *takeover.Report) error
}

// Adapt changes clients that serve every native HPA.
func (a *Adapter) Adapt(clients *podautoscaler.Clients) {
	clients.Scales = guardedScales{clients.Scales, a}
	f := &feed{Adapter: a, ledger: takeover.NewLedger(a.Terms, clients.Events)}
	f.ours = &podautoscaler.Kind{Status: signedOnly{a.Native}, Signs: true, NativeHPAs: sharing{f}, Decided: f.decided}
	f.stocks = &podautoscaler.Kind{NativeHPAs: itself{}, Decided: f.decided}
	f.custom = &podautoscaler.Kind{APIVersion: customkind.GroupVersion.String(), Status: a.Custom, NativeHPAs: a.Natives, Decided: f.decided}
	clients.HPAs = f.run
}

// feed joins both kinds of HPA.
type feed struct {
	*Adapter
	ledger *takeover.Ledger
	// ours are the native HPAs that kube-hpa has. stocks are those that it only decides for, by choice or to be ready.
	ours, stocks, custom *podautoscaler.Kind
}

type changeFunc = func(kind *podautoscaler.Kind, before, after *report.Stored)

func (f *feed) run(ctx context.Context, running *sync.WaitGroup, changed changeFunc) {
	var one sync.Mutex
	inTurn := func(kind *podautoscaler.Kind, before, after *report.Stored) {
		one.Lock()
		defer one.Unlock()
		changed(kind, before, after)
	}
	// Without the list, guardedScales still keeps the custom kind safe.
	waiting, cancel := context.WithTimeout(ctx, natives.ListTimeout)
	defer cancel()
	toolscache.WaitFor(waiting, "", f.Natives.Listed()...)
	f.Natives.Subscribe(func(before, after *natives.HPA) { f.nativeChanged(before, after, inTurn) })
	running.Go(func() {
		<-ctx.Done()
		f.Natives.Subscribe(nil)
	})
	podautoscaler.Watch(f.CustomHPAs, f.custom)(ctx, running, inTurn)
	if f.Publish != nil {
		running.Go(func() { f.ledger.Publish(ctx, f.Publish, f.Natives.Retell) })
		running.Go(func() { f.ledger.Invite(ctx, f.Native) })
	}
}

func (f *feed) nativeChanged(before, after *natives.HPA, changed changeFunc) {
	from := f.kindOf(before)
	f.ledger.Changed(before, after)
	to := f.kindOf(after)
	if from == to && before == after {
		return
	}
	if from == to && to != nil {
		changed(to, before.Stored, after.Stored)
		return
	}
	if from != nil {
		changed(from, before.Stored, nil)
	}
	if to != nil {
		changed(to, nil, after.Stored)
	}
}

// kindOf returns nil for an HPA that is gone, or left wholly to stock.
func (f *feed) kindOf(hpa *natives.HPA) *podautoscaler.Kind {
	switch {
	case hpa == nil || hpa.Mode != served.On && hpa.Mode != served.DryRun || f.ledger.Rests(hpa.UID):
		return nil
	case hpa.IsOurs():
		return f.ours
	default:
		return f.stocks
	}
}

func (f *feed) decided(hpa report.Identity, target observe.Key, r *decision.Result, nextSync time.Time) {
	f.ledger.Decided(hpa, r, nextSync)
	if r.Spec.NativeHPA.Name != "" {
		f.Series.DryRun(target, r.Desired, nextSync)
	}
}

// itself makes a native HPA a dry run, which follows the rescales of stock.
type itself struct{}

func (itself) Of(observe.Key) decision.NativeHPA { return decision.NativeHPA{Name: "itself"} }
func (itself) TakenOver(observe.Key)             {}

// sharing keeps kube-hpa from undoing a rescale that it has allowed stock. The status that tells of one can be lost in a conflict.
type sharing struct{ *feed }

func (s sharing) Of(target observe.Key) decision.NativeHPA {
	return decision.NativeHPA{ScalesToo: slices.ContainsFunc(s.Natives.OnTarget(target), s.ledger.Shares)}
}
func (sharing) TakenOver(observe.Key) {}
