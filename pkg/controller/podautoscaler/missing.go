package podautoscaler

import (
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// messageLifetime is how long a decision keeps giving one message about missing pods.
// The scheduler and the kubelet reword theirs at each attempt, and every new text would be a status write.
const messageLifetime = 5 * time.Minute

// missingMessage is the message that the decisions give for one cause of missing pods.
type missingMessage struct {
	cause   decision.MissingCause
	message string
	since   time.Time
}

// missingPods tells why pods are missing. It looks at no pod unless one in the namespace is stuck, or the target lacks some.
func (s *syncer) missingPods(observer observe.Observer, target observe.Target) *decision.MissingPods {
	pods, now := s.cache.Pods, time.Now()
	var missing *decision.MissingPods
	if target.Scale != nil && (target.Scale.MayLackPods() || pods.AnyStuck(s.hpa.Namespace)) && pods.Listed() {
		missing = observer.MissingPods(s.observing, target, s.previous, now)
	}
	switch last := s.memory.missingMessage; {
	case missing == nil:
		s.memory.missingMessage = nil
	case last != nil && last.cause == missing.Cause && last.message != "" && now.Sub(last.since) < messageLifetime:
		missing.Message = last.message
	default:
		s.memory.missingMessage = &missingMessage{cause: missing.Cause, message: missing.Message, since: now}
	}
	return missing
}
