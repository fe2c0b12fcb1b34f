package status

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
)

type reasons []string

func (r *reasons) Event(_ runtime.Object, _, reason, _ string) { *r = append(*r, reason) }

func TestOutboxLosesNoWarningAndLetsARescalePass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outbox, noisy := NewOutbox(), &corev1.ObjectReference{}
		for i := range 3000 {
			outbox.Event(&corev1.ObjectReference{}, corev1.EventTypeWarning, "Outage", "down")
			outbox.Event(noisy, corev1.EventTypeWarning, "Noise", fmt.Sprint(i))
		}
		outbox.Event(&corev1.ObjectReference{}, corev1.EventTypeNormal, "SuccessfulRescale", "New size: 3")

		var sent reasons
		ctx, cancel := context.WithTimeout(t.Context(), 160*time.Second)
		defer cancel()
		outbox.Run(ctx, &sent, fair.NewLimiter(20, 30))
		if len(sent) != 3000+maxWaitingEvents+1 || slices.Index(sent, "SuccessfulRescale") != 0 || len(outbox.waiting) > 0 {
			t.Errorf("%d events were sent, the rescale as number %d", len(sent), slices.Index(sent, "SuccessfulRescale"))
		}
	})
}
