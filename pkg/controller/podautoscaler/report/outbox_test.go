package report

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

type messages struct {
	mu   sync.Mutex
	list []string
}

func (m *messages) Event(_ runtime.Object, _, _, message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.list = append(m.list, message)
}

func (m *messages) after(d time.Duration) []string {
	time.Sleep(d)
	synctest.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.list)
}

// inBubble gives a test a sink whose events wait until start is called.
func inBubble(t *testing.T, test func(t *testing.T, w *EventSink, sent *messages, start func())) {
	synctest.Test(t, func(t *testing.T) {
		sent := &messages{}
		w := &EventSink{Recorder: sent, Pool: throttle.NewPool(throttle.Limits{Rate: throttle.NewRate(20, 30), Slots: 1, Timeout: time.Minute})}
		test(t, w, sent, func() { go w.Pool.Run(t.Context()) })
	})
}

func rescale(size int) explain.Event {
	return explain.Event{Reason: explain.RescaleReason, Message: fmt.Sprint("New size: ", size)}
}

func TestOutboxLosesNoWarningAndLetsARescalePass(t *testing.T) {
	inBubble(t, func(t *testing.T, w *EventSink, sent *messages, start func()) {
		noisy := w.NewOutbox(Identity{})
		for i := range 3000 {
			w.NewOutbox(Identity{}).Add(corev1.EventTypeWarning, explain.Event{Reason: "Outage", Message: "down"})
			noisy.Add(corev1.EventTypeWarning, explain.Event{Reason: "Noise", Message: fmt.Sprint(i)})
		}
		w.NewOutbox(Identity{}).Add(corev1.EventTypeNormal, rescale(3))
		start()
		if got := sent.after(160 * time.Second); len(got) != 3000+maxWaitingEvents+1 || got[0] != "New size: 3" {
			t.Errorf("%d events were sent, first %q", len(got), got[0])
		}
	})
}

func TestEventsOfADeletedHPAAreDropped(t *testing.T) {
	inBubble(t, func(t *testing.T, w *EventSink, _ *messages, start func()) {
		start()
		for range 10_000 {
			r := w.NewOutbox(Identity{})
			r.Add(corev1.EventTypeWarning, explain.Event{Reason: "FailedGetScale"})
			time.Sleep(time.Millisecond)
			r.Close()
			r.Add(corev1.EventTypeWarning, explain.Event{Reason: "Late"})
		}
		if waiting := w.Pool.Waiting(); waiting > 0 {
			t.Errorf("%d events wait", waiting)
		}
	})
}

func TestLastRescaleAlwaysGetsItsEvent(t *testing.T) {
	inBubble(t, func(t *testing.T, w *EventSink, sent *messages, start func()) {
		start()
		r := w.NewOutbox(Identity{})
		for size := range 100 {
			r.Add(corev1.EventTypeNormal, rescale(size))
			time.Sleep(time.Second)
		}
		got := sent.after(rescaleInterval)
		if last := got[len(got)-1]; last != "New size: 99" || len(got) > rescaleBurst+11 {
			t.Errorf("%d events were sent, the last %q", len(got), last)
		}
	})
}

func TestRescalesAreNeitherDroppedNorCombined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		correlator := record.NewEventCorrelatorWithOptions(Correlation)
		for i := range 100 {
			e := rescale(i % 40)
			result, err := correlator.EventCorrelate(&corev1.Event{Reason: e.Reason, Message: e.Message, LastTimestamp: metav1.Now()})
			if err != nil || result.Skip || result.Event.Message != e.Message {
				t.Fatalf("rescale %d became %+v (%v)", i, result, err)
			}
			time.Sleep(time.Second)
		}
	})
}
