package incluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

func TestTheExamplePoliciesCoverBothKindsAndSchedules(t *testing.T) {
	t.Parallel()
	options := controlPlane()
	options.Metrics = localcluster.NoMetrics
	s := newSpace(t, clustertest.Start(t, options))
	clustertest.Must(t, s.InstallChart(t.Context()))
	s.kubectl("apply", "--filename=../../../examples/max-replicas-cap.yaml,../../../examples/sync-period-floor.yaml")
	const entry = `[{name: a, cron: "* * * * *", for: 1h, %s}]`
	for _, c := range []struct{ key, value, refusal string }{
		{annotations.Schedules, fmt.Sprintf(entry, "maxReplicas: 101"), "at most 100"},
		{annotations.Schedules, fmt.Sprintf(entry, "maxReplicas: 1_000"), "plain digits"},
		{annotations.Schedules, fmt.Sprintf(entry, `"max\x52eplicas": 101`), "plain digits"},
		{annotations.Schedules, fmt.Sprintf(entry, `minReplicas: 500, "maxReplicas": 100`), ""},
		{annotations.SyncPeriodSeconds, "1", "at least 5"},
	} {
		for _, apiVersion := range []string{native, custom} {
			hpa := strings.Replace(onQueue(apiVersion), "{name: web}", fmt.Sprintf("{name: web, annotations: {%s: %q}}", c.key, c.value), 1)
			clustertest.Eventually(t, func() error {
				_, err := s.try(hpa, "create", "--dry-run=server", "--filename=-")
				if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
					return fmt.Errorf("%s with %s: want the refusal %q, got %v", apiVersion, c.value, c.refusal, err) //nolint:errorlint // It may be nil.
				}
				return nil
			})
		}
	}
}
