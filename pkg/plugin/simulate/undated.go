package simulate

import (
	"fmt"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

// undatedNotes warns of schedules on a load that does not say when it took place.
func undatedNotes(s *replay.Scenario) []string {
	if !s.Load.Relative || !s.Settings.HasSchedules() {
		return nil
	}
	return []string{fmt.Sprintf("the load has no dates, so the schedules take it to begin on %s; say when it begins with --start",
		s.Load.Start.Format("Monday, "+time.RFC3339))}
}
