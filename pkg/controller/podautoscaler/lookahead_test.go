package podautoscaler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/pastload"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

const (
	hour = 3600
	// firstSave is the latest time of an HPA's first save.
	firstSave = hour + 330
	// seeded is how far back a history reaches that is stored at the start.
	seeded = 4 * pastload.Day
)

// archive is a harness whose HPA web looks ahead.
type archive struct {
	*harness
	stored *virtual.Store[*historyv1.LoadHistory]
}

func (h *harness) lookAhead() { h.annotateWeb(annotations.LookAheadSeconds, "600") }

// withHistory stores a history for web, in which the load is 2, and 6 for an hour that next begins in 5 minutes.
func withHistory(t *testing.T, test func(archive)) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.lookAhead()
		a, hpa := archive{h, h.server.InstallLoadHistory()}, h.HPAs.Get(shop, "web")
		a.stored.Put(loadhistory.SubjectOf(hpa).Encode(pastload.Of(hpa, seeded, pastload.DailyBurst(2000, 6000, 5*time.Minute))))
		test(a)
	})
}

func (a archive) object() *historyv1.LoadHistory { return a.stored.Get(shop, "hpa-web") }

func (a archive) change(edit func(*historyv1.LoadHistory)) {
	object := a.object()
	edit(object)
	a.stored.Put(object)
}

// load returns the one load that is stored for web.
func (a archive) load() decision.Load {
	a.Helper()
	object := a.object()
	if object == nil {
		a.Fatal("no history is stored")
	}
	loads, err := loadhistory.SubjectOf(a.HPAs.Get(shop, "web")).Decode(object)
	if err != nil || len(loads) != 1 {
		a.Fatalf("the history has %d loads, and the error %v", len(loads), err)
	}
	return loads[0]
}

// expectStored checks that the controller has saved web's load, with every minute since that long before the test began.
func (a archive) expectStored(before time.Duration) {
	a.Helper()
	minutes := 0
	for range a.load().Series.Points() {
		minutes++
	}
	saved := a.object().SaveTime.Sub(a.began)
	if want := int((saved + before).Minutes()); saved == 0 || minutes < want-1 || minutes > want+1 {
		a.Errorf("%d minutes were saved after %s, want %d", minutes, saved, want)
	}
}

func (h *harness) historyEvents() (told []string) {
	for _, e := range h.TakeEvents() {
		if strings.Contains(e.Reason, "LoadHistory") {
			told = append(told, e.Reason)
		}
	}
	return told
}

func (h *harness) expectInMemory(cause string) {
	h.Helper()
	message := h.decision("web").Message
	if says := strings.Contains(message, "in memory only"); says != (cause != "") || !strings.Contains(message, cause) {
		h.Errorf("the decision says %q, want the cause %q", message, cause)
	}
}

func failing(err error, verbs ...virtual.Verb) hook {
	return func(_ context.Context, verb virtual.Verb, _ string) error {
		if slices.Contains(verbs, verb) {
			return err
		}
		return nil
	}
}

func TestHistoriesAreSavedHourlyAndSpread(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.server.InstallLoadHistory()
		h.add(shop, "plain")
		const hpas = 12
		for i := range hpas {
			h.add(shop, fmt.Sprint("app", i))
			hpa := h.HPAs.Get(shop, fmt.Sprint("app", i))
			hpa.Annotations = map[string]string{annotations.LookAheadSeconds: "600"}
			h.HPAs.Put(hpa)
		}
		h.answerWith(func(context.Context, string) (int64, error) { return h.swing(), nil })
		h.start()
		h.until(3*hour + 30)
		quarters := map[int]bool{}
		for i := range hpas {
			expect(h, "reads", len(h.times(fmt.Sprint("read history hpa-app", i))), 1)
			saves := h.times(fmt.Sprint("write history hpa-app", i))
			if len(saves) < 3 || (saves[2]-saves[1]).Round(time.Minute) != time.Hour {
				h.Fatalf("app%d was saved at %v", i, saves)
			}
			quarters[int(saves[1].Minutes())/15%4] = true
		}
		expect(h, "quarters of the hour with a save", len(quarters), 4)
		h.stop()
		expect(h, "requests without the annotation", len(h.times("read history hpa-plain"))+len(h.times("write history hpa-plain")), 0)
	})
}

func TestNewLeaderGoesOnWithTheHistory(t *testing.T) {
	withHistory(t, func(a archive) {
		a.start()
		a.until(30)
		expect(a.harness, "reason", a.decision("web").Constraints[0].Type, hpav2.ConstraintLookAhead)
		for _, restart := range []int{150, 270} {
			a.until(restart)
			a.start()
			a.expectStored(seeded)
		}
		expect(a.harness, "events", a.historyEvents(), nil)
	})
}

func TestUnreadHistoryIsNotOverwritten(t *testing.T) {
	withHistory(t, func(a archive) {
		a.on(failing(apierrors.NewForbidden(historyv1.Resource, "hpa-web", errors.New("no role")), virtual.ReadHistory))
		a.start()
		a.until(firstSave)
		expect(a.harness, "saves", a.times("write history hpa-web"), nil)
		expect(a.harness, "an event and its reminders", a.historyEvents(), slices.Repeat([]string{"LoadHistoryNotStored"}, 3))
		a.expectInMemory("forbids")

		a.on(failing(nil))
		a.until(firstSave + 700)
		a.expectStored(seeded)
		a.expectInMemory("")
	})
}

func TestStopDoesNotOverwriteAnUnreadHistory(t *testing.T) {
	withHistory(t, func(a archive) {
		a.on(failing(errors.New("down"), virtual.ReadHistory))
		a.start()
		a.until(300)
		a.stop()
		expect(a.harness, "saves", a.times("write history hpa-web"), nil)
	})
}

func TestHPALearnsInMemoryUntilTheCRDAppears(t *testing.T) {
	inBubble(t, func(h *harness) {
		h.add(shop, "web")
		h.lookAhead()
		h.start()
		h.until(firstSave)
		h.expectInMemory("the CRD loadhistories.autoscaling.kube-hpa.io is not installed")
		a := archive{h, h.server.InstallLoadHistory()}
		h.until(firstSave + 700)
		a.expectStored(0)
		h.expectInMemory("")
	})
}

func TestHungHistoryDelaysNoCount(t *testing.T) {
	withHistory(t, func(a archive) {
		a.on(func(ctx context.Context, verb virtual.Verb, _ string) error {
			if verb == virtual.ReadHistory {
				return wait(ctx, time.Hour)
			}
			return nil
		})
		a.ask(9)
		a.start()
		expect(a.harness, "scale writes", a.seconds("write scale web"), []int{0})
		expect(a.harness, "the status", a.decision("web").DesiredReplicas, 9)
	})
}

func TestFailedSaveIsTriedAgain(t *testing.T) {
	withHistory(t, func(a archive) {
		a.on(failing(errors.New("down"), virtual.WriteHistory))
		a.start()
		a.until(firstSave + 60)
		a.expectInMemory("failed")
		a.on(failing(nil))
		a.until(firstSave + 760)
		a.expectStored(seeded)
		a.expectInMemory("")
	})
}

func TestNewerFormatIsLeftAlone(t *testing.T) {
	for _, writtenAt := range []int{0, 60} {
		withHistory(t, func(a archive) {
			if writtenAt > 0 {
				a.start()
				a.until(writtenAt)
			}
			a.change(func(o *historyv1.LoadHistory) { o.Format++ })
			newer := a.object()
			if writtenAt == 0 {
				a.start()
			}
			a.until(firstSave + 60)
			a.expectInMemory("a later release")
			a.stop()
			expect(a.harness, "the object", a.object(), newer)
		})
	}
}

func TestDamagedHistoryIsDropped(t *testing.T) {
	withHistory(t, func(a archive) {
		a.change(func(o *historyv1.LoadHistory) { o.Loads[0].Data = o.Loads[0].Data[:len(o.Loads[0].Data)/2] })
		a.ask(3)
		a.start()
		a.until(120)
		expect(a.harness, "replicas", a.replicas("web"), 3)
		a.expectStored(0)
		a.start()
		a.until(240)
		expect(a.harness, "events", a.historyEvents(), []string{"DamagedLoadHistory"})
	})
}

func TestHistorySurvivesWhatHappensAroundIt(t *testing.T) {
	for name, happen := range map[string]func(archive){
		"the object is deleted": func(a archive) { a.stored.Delete(shop, "hpa-web") },
		"the annotation is removed and set again": func(a archive) {
			a.annotateWeb()
			a.until(135)
			a.lookAhead()
		},
		"a metric is renamed by mistake": func(a archive) {
			a.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.Metrics[0].External.Metric.Name = "wbe" })
			a.until(135)
			a.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.Metrics[0].External.Metric.Name = "web" })
		},
		"the target is renamed by mistake": func(a archive) {
			a.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.ScaleTargetRef.Name = "wbe" })
			a.until(135)
			a.editWeb(func(spec *hpav2.HorizontalPodAutoscalerSpec) { spec.ScaleTargetRef.Name = "web" })
		},
		"the HPA is made again": func(a archive) {
			a.changeWeb(func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.UID = "another" })
			a.until(150)
			expect(a.harness, "the owner", a.object().OwnerReferences[0].UID, "another")
		},
	} {
		t.Run(name, func(t *testing.T) {
			withHistory(t, func(a archive) {
				a.start()
				a.until(50)
				happen(a)
				a.until(2 * firstSave)
				first, last := pastload.Span(a.load())
				if !first.Equal(a.began.Add(-seeded)) || time.Since(last) > 62*time.Minute {
					a.Errorf("at %s the history reaches from %s to %s", time.Now(), first, last)
				}
				expect(a.harness, "events", a.historyEvents(), nil)
			})
		})
	}
}

func TestSaveKeepsTheObjectsLabels(t *testing.T) {
	withHistory(t, func(a archive) {
		a.start()
		a.until(60)
		a.change(func(o *historyv1.LoadHistory) { o.Labels = map[string]string{"backup": "daily"} })
		a.until(firstSave + 60)
		a.expectStored(seeded)
		expect(a.harness, "labels", a.object().Labels, map[string]string{"backup": "daily"})
	})
}

func TestAnotherTargetsHistoryIsNotUsed(t *testing.T) {
	withHistory(t, func(a archive) {
		a.change(func(o *historyv1.LoadHistory) { o.Target = "deployment.apps/old" })
		a.start()
		a.until(60)
		expect(a.harness, "replicas", a.replicas("web"), 2)
		a.until(firstSave)
		a.expectStored(0)
	})
}

func TestRemovedAnnotationEndsTheRequests(t *testing.T) {
	withHistory(t, func(a archive) {
		a.start()
		a.until(200)
		a.annotateWeb()
		a.until(firstSave + hour)
		a.stop()
		expect(a.harness, "saves", a.seconds("write history hpa-web"), []int{200})
		a.expectStored(seeded)
	})
}
