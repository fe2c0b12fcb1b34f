package history

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

const (
	firstRetryDelay = 2 * time.Second
	lastRetryDelay  = 10 * time.Minute
	// reminderInterval keeps an event in sight, since the API server drops one after an hour.
	reminderInterval = 30 * time.Minute
)

// trouble is why a history is not stored. The zero value is none.
type trouble struct {
	cause             string
	delay             time.Duration
	retryAt, warnedAt time.Time
}

// NotStored says why the history is kept in memory only, or is empty.
func (t *trouble) NotStored() string { return t.cause }

// failed puts off the next request, and warns of a new cause or reminds of an old one.
func (t *trouble) failed(err error, now time.Time, outbox *report.Outbox) {
	t.delay = min(max(2*t.delay, firstRetryDelay), lastRetryDelay)
	t.retryAt = now.Add(t.delay)
	cause := causeOf(err)
	if cause == t.cause && now.Sub(t.warnedAt) < reminderInterval {
		return
	}
	t.cause, t.warnedAt = cause, now
	message := "the load's history is kept in memory only: " + cause
	if !errors.Is(err, loadhistory.ErrNotInstalled) {
		message += ": " + plaintext.Clean(err.Error(), 2*plaintext.ForeignLimit)
	}
	outbox.Add(corev1.EventTypeWarning, explain.Event{Reason: "LoadHistoryNotStored", Message: message})
}

// causeOf leaves out the error's own text, each change of which would be a write of the status.
func causeOf(err error) string {
	switch {
	case errors.Is(err, loadhistory.ErrNotInstalled):
		return loadhistory.ErrNotInstalled.Error()
	case errors.Is(err, loadhistory.ErrNewerFormat):
		return "the stored one is a later release's"
	case apierrors.IsForbidden(err):
		return "the API server forbids the controller's request for " + historyv1.Resource.String()
	default:
		return "a request for the stored one failed"
	}
}
