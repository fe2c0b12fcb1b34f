package takeover

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

// InviteManager is the field manager by which the API server knows an invitation, and sends it to the webhook.
const InviteManager = "kube-hpa-invitation"

const (
	inviteQPS = 20
	// confirmTimeout outlasts that of the webhook.
	confirmTimeout = 2 * time.Second
	// HPAs are left with stock for up to longestAbsence at a time. That is forgotten after twice as long.
	longestAbsence = 10 * time.Minute
)

// absence is a time for which kube-hpa stays away, and how often it has done so of late.
type absence struct {
	count    int
	outUntil time.Time
}

// extend begins one that lasts for first the first time. What it grows by starts at step, and doubles.
func (a *absence) extend(now time.Time, first, step time.Duration) {
	if now.Sub(a.outUntil) > 2*longestAbsence {
		a.count = 0
	}
	a.outUntil = now.Add(min(first+step*(1<<min(a.count, 16)-1), longestAbsence))
	a.count++
}

// AnswerInvitation is the webhook's part: the status in place of the one that was sent, or nil. A dry run is a Confirm.
func AnswerInvitation(stored *hpav2.HorizontalPodAutoscalerStatus, dryRun bool) *hpav2.HorizontalPodAutoscalerStatus {
	if standing := served.StandingOf(stored); dryRun && standing == served.Signed || !dryRun && standing == served.WithStock {
		return served.Invite(stored)
	}
	return nil
}

// Confirm fails if the webhook is not reached at this moment, or finds the HPA unsigned. It writes nothing.
// The signature alone is not enough: a write of stock's that misses the webhook can lose a conflict with the leader's, every time.
func Confirm(ctx context.Context, client hpaclient.HorizontalPodAutoscalersGetter, hpa *natives.HPA) error {
	ctx, cancel := context.WithTimeout(ctx, confirmTimeout)
	defer cancel()
	sent := hpa.Decode()
	sent.ResourceVersion = ""
	answer, err := client.HorizontalPodAutoscalers(hpa.Namespace).UpdateStatus(ctx, sent, metav1.UpdateOptions{FieldManager: InviteManager, DryRun: []string{metav1.DryRunAll}})
	if err == nil && served.StandingOf(&answer.Status) != served.Invited {
		return fmt.Errorf("the HPA %s is back with Kubernetes' own controller, or the API server cannot reach the webhook", hpa.Name)
	}
	if apierrors.IsNotFound(err) {
		return err
	}
	// Trouble with statuses must not stop a count.
	return nil
}

// miss leaves the HPA with stock for twice as long each time, so that the two never fight. The first may be a hiccup. It needs the lock.
func (l *Ledger) miss(e *entry, cause string) {
	if e.extend(time.Now(), 0, l.Period); e.count > 1 {
		warn(l.events, e.hpa, served.NotReachedReason, "kube-hpa leaves this HPA to Kubernetes' own controller, because "+cause)
	}
}

// Invite gives stock a reason to write the status of each HPA that kube-hpa is ready for, until ctx ends.
// It sends the status as it is, and the webhook changes it. So nothing is written where that cannot be reached.
func (l *Ledger) Invite(ctx context.Context, client hpaclient.HorizontalPodAutoscalersGetter) {
	pace := rate.NewLimiter(inviteQPS, inviteQPS)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, e := range l.all() {
			hpa := l.toInvite(e)
			switch {
			case hpa == nil:
			case !l.covers(hpa.Target.Kind):
				l.missed(e, fmt.Sprintf("its target is a %s, which is not in webhook.targets", hpa.Target.Kind))
			case pace.Wait(ctx) == nil && !l.mayHaveInvited(ctx, client, hpa):
				l.missed(e, "the API server cannot reach the webhook: check firewalls and network policies, or set webhook.port or hostNetwork")
			}
		}
	}, l.reportInterval())
}

func (l *Ledger) mayHaveInvited(ctx context.Context, client hpaclient.HorizontalPodAutoscalersGetter, hpa *natives.HPA) bool {
	ctx, cancel := context.WithTimeout(ctx, l.patience())
	defer cancel()
	stored, err := client.HorizontalPodAutoscalers(hpa.Namespace).UpdateStatus(ctx, hpa.Decode(), metav1.UpdateOptions{FieldManager: InviteManager})
	return err != nil || served.StandingOf(&stored.Status) != served.WithStock
}

// toInvite returns the HPA as it is now, or nil.
func (l *Ledger) toInvite(e *entry) *natives.HPA {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries[e.hpa.UID] != e || e.hpa.Standing != served.WithStock || e.blind && e.hpa.Active || e.reportedLate || l.leaveFor(e, time.Now()).late {
		return nil
	}
	return e.hpa
}

func (l *Ledger) missed(e *entry, cause string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.miss(e, cause)
}

func (l *Ledger) all() (all []*entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		all = append(all, e)
	}
	return all
}
