package plugin

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// TestManyNamespaces has more than are listed one by one. Their objects have the same names, so that a mix-up shows.
func TestManyNamespaces(t *testing.T) {
	healthy, full, mixed := newSpace(t), newSpace(t), newSpace(t)
	healthy.web(1, "50m")
	healthy.autoscale(fixture.CPU(50), bounds(1, 1))
	full.web(1, "100m")
	full.autoscale(fixture.CPU(50), bounds(1, 1))
	mixed.web(1, "50m")
	mixed.pods(1, "50m", unowned)
	mixed.autoscale(fixture.CPU(50))
	want := map[string]assess.Code{full.name: assess.AtMaxReplicas, mixed.name: assess.UnownedPods}
	for range 100 {
		s := newSpace(t)
		s.autoscale(fixture.CPU(50))
		want[s.name] = assess.TargetUnavailable
	}
	isWide := func(r *http.Request) bool { return r.PathValue("namespace") == "" }
	underEachWideList(t, isWide, 3, func(t *testing.T) {
		got := map[string]assess.Code{}
		for _, f := range findings(t, "-A") {
			got[f.Namespace] += f.Code
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}
