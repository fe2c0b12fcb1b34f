package takeover

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const period = 15 * time.Second

var (
	deployments = schema.GroupResource{Group: "apps", Resource: "deployments"}
	stocks      = hpav2.HorizontalPodAutoscalerStatus{Conditions: []autoscalingv2.HorizontalPodAutoscalerCondition{
		{Type: autoscalingv2.AbleToScale, Status: corev1.ConditionTrue, Reason: "ReadyForNewScale"},
		{Type: autoscalingv2.ScalingActive, Status: corev1.ConditionTrue},
	}}

	healthy    = decision.Decision{}
	crowded    = decision.Decision{Pods: &decision.Census{NotOwned: 1}}
	unanswered = decision.Decision{Obstacle: hpav2.ReasonInvalidMetrics, Proposals: []decision.Proposal{{Reason: hpav2.MetricFetchFailed, Problem: "down"}}}
)

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	m.Run()
}

// shop has the HPA web, which kube-hpa has taken over.
type shop struct {
	*testing.T
	*virtual.Cluster
	hpas       *natives.Registry
	gate       *Gate
	ledger     *Ledger
	stopLeader func()
}

func inShop(t *testing.T, settings map[string]string, story func(*shop)) {
	synctest.Test(t, func(t *testing.T) {
		s := &shop{T: t, Cluster: virtual.NewCluster()}
		s.HPAs.Put(&hpav2.HorizontalPodAutoscaler{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "1", Labels: map[string]string{served.Label: "true"}, Annotations: settings},
			Spec:       fixture.Spec("web", fixture.CPU(50)), Status: *served.Sign(&stocks),
		})
		var running sync.WaitGroup
		t.Cleanup(running.Wait)
		terms, events := &Terms{Period: period, DownWindow: 5 * time.Minute, Mapper: s.Clients().Mapper}, s.Clients().Events
		s.hpas = natives.Start(t.Context(), &running, natives.Sources{HPAs: s.HPAs.Source(), Namespaces: s.Namespaces.Source()})
		s.gate, s.ledger = NewGate(terms, s.hpas, events), NewLedger(terms, events)
		synctest.Wait()
		s.hpas.Subscribe(s.ledger.Changed)
		leading, stop := context.WithCancel(t.Context())
		s.stopLeader = stop
		running.Go(func() {
			s.ledger.Publish(leading, func(_ context.Context, r *Report) error {
				s.gate.Receive(r, time.Now())
				return nil
			}, s.hpas.Retell)
		})
		story(s)
	})
}

// decide makes that decision in each period for so long.
func (s *shop) decide(d decision.Decision, length time.Duration) {
	d.Spec, d.Current = &decision.Spec{Max: 50}, 10
	for range length / period {
		s.ledger.Decided(s.hpas.Get("shop", "web").Identity, &decision.Result{Decision: &d}, time.Now().Add(period))
		virtual.Advance(period)
	}
}

// expect checks what stock may do with 10 replicas: u for up, d for down, and s for writing the status.
func (s *shop) expect(when, want string) {
	s.Helper()
	got, stored := "", s.HPAs.Get("shop", "web")
	if s.gate.Scale(deployments, "shop", "web", 10, 11) == nil {
		got += "u"
	}
	if s.gate.Scale(deployments, "shop", "web", 10, 9) == nil {
		got += "d"
	}
	if s.gate.Status(stored, &hpav2.HorizontalPodAutoscaler{Status: stocks}) == nil {
		got += "s"
	}
	if got != want {
		s.Errorf("%s: stock may do %q, want %q", when, got, want)
	}
}

func TestWhatStockMayDoAfterTheLastDecision(t *testing.T) {
	for name, c := range map[string]struct {
		key, value string
		last       decision.Decision
		soon       string
	}{
		"no setting":           {soon: "uds"},
		"a schedule":           {annotations.Schedules, `[{name: a, cron: "* * * * *", for: 1h, minReplicas: 9}]`, healthy, "us"},
		"a pause":              {annotations.Paused, "true", healthy, "s"},
		"only owned pods":      {annotations.SelectionStrategy, "OwnerReferences", healthy, "uds"},
		"pods that it ignores": {annotations.SelectionStrategy, "OwnerReferences", crowded, "us"},
	} {
		for _, leaderRuns := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				inShop(t, map[string]string{c.key: c.value}, func(s *shop) {
					s.decide(c.last, time.Minute)
					s.expect("while kube-hpa decides", "")
					if !leaderRuns {
						s.stopLeader()
					}
					virtual.Advance(period)
					s.expect("a period later", c.soon)
					virtual.Advance(4 * time.Minute)
					s.expect("within the window", c.soon)
					virtual.Advance(time.Minute)
					s.expect("after the window", "uds")
				})
			})
		}
	}
}

func TestStockHelpsAControllerThatGetsNoMetrics(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		s.decide(healthy, time.Minute)
		s.decide(unanswered, 4*time.Minute)
		s.expect("within the window", "u")
		s.decide(unanswered, 2*time.Minute)
		s.expect("after the window", "uds")
		alsoBlind := &hpav2.HorizontalPodAutoscaler{Status: hpav2.HorizontalPodAutoscalerStatus{Conditions: stocks.Conditions[:1]}}
		if s.gate.Status(s.HPAs.Get("shop", "web"), alsoBlind) == nil {
			t.Error("stock gets an HPA that it cannot decide either")
		}
		s.decide(healthy, period)
		s.expect("with metrics again", "")
	})
}

func TestEachWriteThatMissesTheWebhookDoublesTheAbsence(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		write := func(status *hpav2.HorizontalPodAutoscalerStatus) {
			hpa := s.HPAs.Get("shop", "web")
			hpa.Status = *status
			s.HPAs.Put(hpa)
			synctest.Wait()
		}
		for _, periods := range []time.Duration{0, 1, 3, 7, 15, 31, 40, 40} {
			s.decide(healthy, period)
			write(&stocks)
			if periods > 0 {
				s.decide(healthy, (periods-1)*period)
				virtual.Advance(period / 2)
				s.expect("just before its end", "uds")
			}
			s.decide(healthy, period)
			stored := s.HPAs.Get("shop", "web")
			if status := s.gate.Status(stored, stored); status == nil || served.StandingOf(status) != served.Signed {
				t.Fatalf("after %d periods it is not taken back", periods)
			}
			write(served.Sign(&stocks))
		}
	})
}

func TestASyncThatIsAlwaysSlowIsNotLate(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		d := &decision.Result{Decision: &decision.Decision{Spec: &decision.Spec{Max: 50}}}
		for _, want := range []string{"uds", "", ""} {
			virtual.Advance(14 * time.Second)
			s.expect("after 14 s of a sync", want)
			s.ledger.Decided(s.hpas.Get("shop", "web").Identity, d, time.Now().Add(time.Second))
			virtual.Advance(time.Second)
		}
	})
}

func TestStockIsRefusedOnlyOnceForAnHPAThatIsNotSigned(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		hpa := s.HPAs.Get("shop", "web")
		hpa.Status = stocks
		s.HPAs.Put(hpa)
		s.decide(healthy, period)
		if s.gate.Scale(deployments, "shop", "web", 10, 11) == nil {
			t.Error("the first count passes, before kube-hpa could take over")
		}
		s.expect("while no signed status is stored", "ud")
	})
}

func TestStockMayRestoreTheCountOfARecreatedHPA(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		s.decide(healthy, period)
		s.expect("while kube-hpa has it", "")
		hpa := s.HPAs.Get("shop", "web")
		hpa.UID, hpa.Status = "2", hpav2.HorizontalPodAutoscalerStatus{}
		s.HPAs.Put(hpa)
		synctest.Wait()
		s.expect("before it is taken over again", "u")
	})
}

func TestAHeldCountStillFallsToTheMaximum(t *testing.T) {
	inShop(t, map[string]string{annotations.WarmUpSeconds: "60"}, func(s *shop) {
		s.decide(healthy, time.Minute)
		s.stopLeader()
		virtual.Advance(period)
		if err := s.gate.Scale(deployments, "shop", "web", 1000, 50); err != nil {
			t.Error(err)
		}
	})
}

func TestStockCannotForgetWhoTookATargetToZero(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		stored, sent := s.HPAs.Get("shop", "web"), &hpav2.HorizontalPodAutoscaler{Status: stocks}
		stored.Status = *explain.MarkScaledToZero(&stocks, true, time.Now())
		wantKept := func(standing served.Standing) {
			t.Helper()
			kept := s.gate.Status(stored, sent)
			if kept == nil || served.StandingOf(kept) != standing || !explain.Holds(kept.Conditions, autoscalingv2.ScaledToZero) {
				t.Errorf("at zero, stock's status becomes %+v", kept)
			}
		}
		s.decide(healthy, period)
		wantKept(served.Signed)
		s.stopLeader()
		virtual.Advance(period)
		wantKept(served.WithStock)
		sent.Status.DesiredReplicas = 1
		if kept := s.gate.Status(stored, sent); kept != nil {
			t.Errorf("once the target is woken, stock's status becomes %+v", kept)
		}
	})
}

func TestTheStatusGetsACountThatOnlyStockHasSeen(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		s.decide(healthy, period)
		stored, sent := s.HPAs.Get("shop", "web"), &hpav2.HorizontalPodAutoscaler{Status: stocks}
		stored.Status.CurrentReplicas, stored.Status.DesiredReplicas = 5, 10
		for seen, want := range map[int32]int32{5: 5, 10: 5, 3: 3} {
			sent.Status.CurrentReplicas = seen
			if kept := s.gate.Status(stored, sent); kept.CurrentReplicas != want || kept.DesiredReplicas != 10 {
				t.Errorf("with %d replicas, the status has %d and wants %d", seen, kept.CurrentReplicas, kept.DesiredReplicas)
			}
		}
	})
}

func TestStockDoesNotScaleDownOnTheSamplesOfKubeHPAsRescale(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		write := func(desired int32, lastScale *metav1.Time) {
			hpa := s.HPAs.Get("shop", "web")
			hpa.Status.DesiredReplicas, hpa.Status.LastScaleTime = desired, lastScale
			s.HPAs.Put(hpa)
			synctest.Wait()
		}
		s.stopLeader()
		virtual.Advance(period)
		write(20, nil)
		s.expect("before its status", "us")
		write(10, new(metav1.Now()))
		s.expect("with its status", "us")
		virtual.Advance(period)
		s.expect("a period later", "uds")
	})
}
