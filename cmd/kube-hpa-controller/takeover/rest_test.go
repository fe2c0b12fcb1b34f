package takeover

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const crowd = 20

// addCrowd adds HPAs like web, one of them with a pause and one on another metrics API.
func (s *shop) addCrowd() {
	add := func(name string, edit func(*hpav2.HorizontalPodAutoscaler)) {
		hpa := s.HPAs.Get("shop", "web")
		hpa.Name, hpa.UID, hpa.Spec.ScaleTargetRef.Name = name, types.UID(name), name
		edit(hpa)
		s.HPAs.Put(hpa)
	}
	for i := range crowd {
		add(fmt.Sprint("plain-", i), func(*hpav2.HorizontalPodAutoscaler) {})
	}
	add("paused", func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Annotations = map[string]string{annotations.Paused: "true"}
	})
	add("external", func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Spec = fixture.Spec("external", fixture.External("queue", fixture.Average("1")))
	})
	synctest.Wait()
}

// round decides once for each HPA that does not rest, and fails that many of the crowd. It reports whether web then rests.
func (s *shop) round(failing int) bool {
	for _, hpa := range s.hpas.All() {
		d, index := healthy, crowd
		if _, _ = fmt.Sscanf(hpa.Name, "plain-%d", &index); index < failing {
			d = unanswered
		}
		if d.Spec = (&decision.Spec{Max: 50}); !s.ledger.Rests(hpa.UID) {
			s.ledger.Decided(hpa.Identity, &decision.Result{Decision: &d}, time.Now().Add(period))
		}
	}
	virtual.Advance(period)
	return s.ledger.Rests("1")
}

func TestPlainHPAsAreLeftToStockWhenManyBeginToFail(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		s.addCrowd()
		if s.round(0) || s.round(strainedHPAs-1) || s.round(0) {
			t.Fatal("a few failures stop the queries")
		}
		if !s.round(strainedHPAs) || s.ledger.Rests("paused") || s.ledger.Rests("external") {
			t.Fatal("the plain HPAs of that API should rest, and no others")
		}
		s.expect("in the rest", "uds")
		alsoBlind := &hpav2.HorizontalPodAutoscaler{Status: hpav2.HorizontalPodAutoscalerStatus{Conditions: stocks.Conditions[:1]}}
		if s.gate.Status(s.HPAs.Get("shop", "web"), alsoBlind) == nil {
			t.Error("stock gets an HPA that it cannot decide either")
		}
		s.round(0)
		for range 10 {
			if s.round(strainedHPAs) {
				t.Fatal("queries that went on failing without ours stop them again")
			}
		}
		s.expect("after the rest", "")
	})
}

func TestEachRestIsLongerOnlyWhileStockAloneDoesBetter(t *testing.T) {
	for stockDecides, lengths := range map[bool][]int{true: {2, 4, 8, 16, 32, 40}, false: {2, 2, 2}} {
		inShop(t, nil, func(s *shop) {
			s.addCrowd()
			if hpa := s.HPAs.Get("shop", "plain-0"); stockDecides {
				hpa.Status = stocks
				s.HPAs.Put(hpa)
			}
			for _, want := range lengths {
				s.round(0)
				periods := 0
				for rests := s.round(crowd); rests; rests = s.round(0) {
					periods++
				}
				if periods != want {
					t.Errorf("a rest took %d periods, want %d", periods, want)
				}
			}
		})
	}
}

func TestPlainHPAsAreLeftToStockWhenMostWaitForLongerThanItsRound(t *testing.T) {
	inShop(t, nil, func(s *shop) {
		s.addCrowd()
		s.round(0)
		if virtual.Advance(period - time.Second); s.ledger.Rests("1") {
			t.Error("they rest before they have waited for a period")
		}
		if virtual.Advance(5 * time.Second); !s.ledger.Rests("1") {
			t.Error("they do not rest after that")
		}
	})
}
