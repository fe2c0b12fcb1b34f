package differential

import (
	"encoding/json"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	"pgregory.net/rapid"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/seeded"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

func TestMain(m *testing.M) {
	seeded.Checks(2000)
	klog.SetLogger(logr.Discard())
	// Stock reports each failed sync through handlers that sleep by a clock which all bubbles share.
	utilruntime.ErrorHandlers = nil
	// The heap is small and short-lived, so by default collecting it takes much of the time.
	debug.SetGCPercent(800)
	m.Run()
}

// run plays a history to two controllers in lockstep.
type run struct {
	history     *history
	stock, ours *side
	workload    workload
	// session is nil while the controllers are stopped, and next is their next periodic sync.
	session *session
	next    time.Time
	judge   func(*session, *syncPair) (verdict, error)
}

func (r *run) play() error {
	defer r.stock.halt()
	defer r.ours.halt()
	r.workload = workload{history: r.history, world: world{spec: r.history.Spec}}
	if r.history.Forgotten {
		r.stock.addRival(misspelt(r.history.Spec))
		r.ours.addRival(misspelt(r.history.Spec))
	}
	for _, s := range r.history.Steps {
		if err := r.step(s); err != nil {
			return err
		}
	}
	return nil
}

// step changes the world halfway between two periodic syncs. An edit adds a sync of its own.
func (r *run) step(s step) error {
	virtual.Advance(r.history.Flags.Period / 2)
	if s.Restart {
		r.realign()
	}
	edited := s.Edit != nil && !equality.Semantic.DeepEqual(*s.Edit, r.workload.world.spec)
	if edited {
		r.workload.world.spec = *s.Edit
	}
	replicas := r.history.Replicas
	if s.Manual != nil {
		replicas = *s.Manual
	} else if r.workload.world.fault.applied {
		replicas = r.ours.hpa().Status.DesiredReplicas
	} else if scale := r.ours.Scale(namespace, r.workload.world.spec.ScaleTargetRef.Name); scale != nil {
		replicas = scale.Spec.Replicas
	}
	w := r.workload.advance(s, replicas)
	wasAtZero := r.atZero()
	r.stock.show(w, replicas)
	r.ours.show(w, replicas)
	synctest.Wait()

	if r.session == nil {
		r.session, r.next = &session{inherited: r.ours.hpa().Status}, time.Now()
		r.stock.start(r.history.Flags)
		r.ours.start(r.history.Flags)
	} else if edited {
		if err := r.compare(w, replicas, wasAtZero); err != nil || r.session == nil {
			return err
		}
		replicas, wasAtZero, w.fault.rescaled = r.ours.replicas(), r.atZero(), nil
		r.stock.show(w, replicas)
		r.ours.show(w, replicas)
	}
	virtual.Advance(time.Until(r.next))
	r.next = r.next.Add(r.history.Flags.Period)
	return r.compare(w, replicas, wasAtZero)
}

func (r *run) atZero() bool {
	hpa := r.ours.hpa()
	return hpa != nil && slices.ContainsFunc(hpa.Status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return c.Type == autoscalingv2.ScaledToZero && c.Status == "True"
	})
}

func (r *run) compare(w world, current int32, wasAtZero bool) error {
	at := time.Now()
	if r.stock.struck {
		// Stock backs off before it retries a conflict, which also takes it out of step.
		virtual.Advance(100 * time.Millisecond)
	}
	s := &syncPair{
		at: at, flags: r.history.Flags, world: w, current: current, wasAtZero: wasAtZero,
		struck: r.stock.struck || r.ours.struck, oursStruck: r.ours.struck, stock: r.stock.outcome(), ours: r.ours.outcome(),
	}
	v, err := r.judge(r.session, s)
	r.session.syncs = append(r.session.syncs, s)
	if err != nil {
		return fmt.Errorf("%w\n%s", err, r.session.transcript())
	}
	if v.diverged || s.struck {
		r.realign()
	}
	return nil
}

// realign stops both controllers and gives stock our count and status. They start again at the next step, remembering nothing.
func (r *run) realign() {
	if r.session == nil {
		return
	}
	r.stock.halt()
	r.ours.halt()
	r.stock.Resize(namespace, r.ours.world.spec.ScaleTargetRef.Name, r.ours.replicas())
	r.stock.editHPA(func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Status = r.ours.hpa().Status })
	r.session = nil
}

func (h *session) transcript() string {
	var text strings.Builder
	spec := ""
	for _, s := range h.syncs {
		if encoded, _ := json.Marshal(s.world.spec); string(encoded) != spec {
			spec = string(encoded)
			fmt.Fprintf(&text, "flags %+v\nspec %s\n", s.flags, spec)
		}
		fmt.Fprintf(&text, "%s from %d (status %d, %d pods, fault %+v)\n  stock: %s\n  ours:  %s\n",
			s.at.Format(time.TimeOnly), s.current, s.world.statusReplicas, len(s.world.pods), s.world.fault, s.stock, s.ours)
	}
	return text.String()
}

// check plays generated histories, each in a bubble of its own.
func check(t *testing.T, prepare func(*history) *run) {
	rapid.Check(t, func(rt *rapid.T) {
		h := rapid.Custom(drawHistory).Draw(rt, "history")
		var err error
		synctest.Test(t, func(*testing.T) { err = prepare(&h).play() })
		if err != nil {
			rt.Fatal(err)
		}
	})
}

func TestSameAnswersAsStock(t *testing.T) {
	var histories, syncs, identical, sameDecision, sameCount int
	byRule := map[rule]int{}
	check(t, func(h *history) *run {
		histories++
		return &run{history: h, stock: newStock(), ours: newOurs(), judge: func(h *session, s *syncPair) (verdict, error) {
			v, err := h.judge(s)
			syncs++
			identical += oneIf(len(v.rules) == 0)
			sameDecision += oneIf(!v.diverged)
			sameCount += oneIf(s.stock.replicas == s.ours.replicas)
			for r := range sets.New(v.rules...) {
				byRule[r]++
			}
			return v, err
		}}
	})
	share := func(n int) float64 { return 100 * float64(n) / float64(syncs) }
	t.Logf("%d histories, %d syncs: %.2f%% identical, %.2f%% identical apart from reporting, %.2f%% wrote the same count",
		histories, syncs, share(identical), share(sameDecision), share(sameCount))
	for _, r := range slices.Sorted(maps.Keys(byRule)) {
		t.Logf("%-16s %d", r, byRule[r])
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func TestDecisionTraceGateChangesNoCount(t *testing.T) {
	seeded.ChecksFor(t, 300)
	check(t, func(h *history) *run {
		untraced := newOurs()
		untraced.untraced = true
		return &run{history: h, stock: untraced, ours: newOurs(), judge: func(_ *session, s *syncPair) (verdict, error) {
			d := s.ours.status.LastScaleDecision
			switch {
			case s.stock.replicas != s.ours.replicas || !maps.Equal(s.stock.conditions, s.ours.conditions):
				return verdict{}, fmt.Errorf("the gate changed the count from %d to %d, or a condition", s.stock.replicas, s.ours.replicas)
			case s.stock.status.LastScaleDecision != nil:
				return verdict{}, fmt.Errorf("with the gate off, the status has the decision %v", s.stock.status.LastScaleDecision)
			}
			return verdict{}, checkExplains(d, s)
		}}
	})
}

// checkExplains checks that the stored decision leads to its desiredReplicas, and that the target has that count.
func checkExplains(d *hpav2.ScaleDecision, s *syncPair) error {
	count := d.CurrentReplicas
	if d.RecommendedReplicas != nil {
		count = *d.RecommendedReplicas
	}
	for _, c := range d.Constraints {
		if c.Replicas == count {
			return fmt.Errorf("the constraint %s changed nothing", c.Type)
		}
		count = c.Replicas
	}
	if count != d.DesiredReplicas || count != s.ours.status.DesiredReplicas {
		return fmt.Errorf("the decision leads to %d, but desires %d", count, d.DesiredReplicas)
	}
	if applied := d.Reason != hpav2.ReasonUpdateFailed && d.Reason != hpav2.ReasonTargetUnavailable; applied && count != s.ours.replicas {
		return fmt.Errorf("the decision desires %d, but the target has %d", count, s.ours.replicas)
	}
	return nil
}
