package differential

import (
	"fmt"
	"testing"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// The fallback of 10 is due after 3 minutes, and a policy allows 2 more pods a minute. Stock has no fallback.
func TestANewLeaderKeepsTheFallbacksTimer(t *testing.T) {
	for _, c := range []struct {
		name string
		// other is what a second metric asks for, if there is one.
		other                string
		withoutDecision      bool
		restartAfter, within time.Duration
		want                 int32
	}{
		{"already due", "", false, 3 * time.Minute, 0, 8},
		{"already due, without a stored decision", "", true, 3 * time.Minute, 0, 8},
		{"half due", "", false, 90 * time.Second, 90 * time.Second, 6},
		{"half due, without a stored decision", "", true, 90 * time.Second, 90 * time.Second, 6},
		{"not yet due", "", false, 90 * time.Second, 75 * time.Second, 4},
		{"another metric holds the count, already due", "4", false, 3 * time.Minute, 0, 8},
		{"another metric holds the count, half due", "4", false, 90 * time.Second, 90 * time.Second, 6},
		{"another metric asks for fewer, without a stored decision", "1", true, 3 * time.Minute, 0, 8},
	} {
		onBoth(t, restart, fmt.Sprint("fallback: ", c.name), 4, c.want, func(s *side) int32 {
			w := asking(limited(fixture.Rules(0)), "4")
			w.spec.Behavior.ScaleUp = fixture.Rules(0, fixture.PodsPer(2, 60))
			w.statusReplicas = 4
			if c.other != "" {
				w.spec.Metrics = append(w.spec.Metrics, fixture.External("other", fixture.Average("1")))
				w.set("other", c.other)
			}
			s.untraced = c.withoutDecision
			s.show(failing(w), 4)
			s.editHPA(func(hpa *hpav2.HorizontalPodAutoscaler) {
				hpa.Annotations = map[string]string{annotations.FallbackReplicas: "10"}
			})
			s.start(defaultFlags)
			virtual.Advance(c.restartAfter)
			s.start(defaultFlags)
			return s.after(c.within, failing(w))
		})
	}
}
