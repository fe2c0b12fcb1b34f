package podautoscaler

import (
	"context"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/history"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// keepLoads has the history's loads stored for as long as the HPA looks ahead. It comes before the sync's decision,
// which drops them if the HPA no longer does.
func (s *syncer) keepLoads() {
	m := &s.memory
	looksAhead := s.settings.Spec.LookAhead > 0 && s.histories.Client != nil
	if m.keeper != nil && (!looksAhead || !m.keeper.Keeps(m.history)) {
		m.keeper.Close()
		m.keeper = nil
	}
	if !looksAhead {
		return
	}
	if m.keeper == nil {
		m.keeper = s.histories.Keep(s.hpa, s.settings.Claim.Target, m.history, s.outbox)
	}
	m.keeper.Sync()
}

// noteUnstoredLoads lets the decision say why its loads are in memory only.
func (s *syncer) noteUnstoredLoads(in *decision.Input) {
	if keeper := s.memory.keeper; keeper != nil && keeper.NotStored() != "" {
		spec := *in.Spec
		spec.LoadNotStored = keeper.NotStored()
		in.Spec = &spec
	}
}

// saveLoads runs when every sync has ended.
func (c *controller) saveLoads(ctx context.Context) {
	var keepers []*history.Keeper
	for _, a := range c.autoscalers {
		if a.memory.keeper != nil {
			keepers = append(keepers, a.memory.keeper)
		}
	}
	c.services.histories.SaveBeforeStop(ctx, keepers)
}
