package status

import (
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// backlog orders the work queue: significant changes first, and namespaces in turn.
type backlog struct{ queue fair.Queue[*Record] }

func (b *backlog) Touch(r *Record) { b.Push(r) }

func (b *backlog) Push(r *Record) {
	tenant := fair.Tenant{Namespace: r.Ref.Namespace}
	if !r.urgent.Load() {
		tenant.YieldUntil = time.Now().Add(time.Hour)
	}
	b.queue.Push(r, tenant)
	telemetry.StatusBacklog.Set(float64(b.Len()))
}

func (b *backlog) Len() int { return b.queue.Len() }

func (b *backlog) Pop() *Record {
	telemetry.StatusBacklog.Set(float64(b.Len() - 1))
	return b.queue.Pop()
}
