package incluster

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

// native HPA creates a native HPA, which asks for a replica for each unit of the metric old.
func (s space) nativeHPA(value string, more ...string) {
	s.Helper()
	s.setOld(value)
	s.apply(manifest(native, "old", append([]string{webTarget, upToFifty, atOnce, perReplica("old", "1")}, more...)...))
}

func (s space) setOld(value string) { s.Adapter.SetExternal(s.name, "old", resource.MustParse(value)) }

func TestDryRunBesideANativeHPAAndBack(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(2, "9")
	s.nativeHPA("3")
	s.apply(onQueue(custom, atOnce, "minReplicas: 5"))
	s.expect(replicas, "<3>")
	s.expect(decision, "DryRun 9", "the native HPA old has the same target, and would scale to 5")
	s.expect(active, "False DryRun")
	s.setQueue("8")
	s.expect(decision, "DryRun 8")
	if rescales := s.kubectl(get("khpa/web", "{.status.recentRescales}{.status.lastScaleTime}")...); rescales != "" {
		t.Errorf("the dry run has scaled: %s", rescales)
	}

	s.kubectl("delete", "hpa", "old")
	s.expect(replicas, "<8>")
	s.expect(active, "True ValidMetricFound")

	s.nativeHPA("4")
	s.expect(replicas, "<4>")
	s.expect(decision, "DryRun 8")
	s.wantReplicas(4)
}

func TestNativeHPAOfAnotherTargetIsNoNativeHPA(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(1, "3")
	s.apply(manifest(native, "web", "scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: web}", upToFifty))
	s.apply(onQueue(custom, atOnce))
	s.expect(replicas, "<3>")
}

func TestWindowOfTheDryRunGoesOn(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(6, "6")
	s.nativeHPA("6")
	s.apply(onQueue(custom))
	s.expect(decision, "DryRun 6")
	s.setQueue("2")
	s.expect(decision, "DryRun 2", "window holds 6")
	until := get("khpa/web", "{.status.lastScaleDecision.constraints[0].until}")
	before := s.kubectl(until...)

	s.kubectl("delete", "hpa", "old")
	s.expect(decision, "Stabilized 2")
	if after := s.kubectl(until...); after != before || after == "" {
		t.Errorf("the hold was to end at %s, and now ends at %s", before, after)
	}
	s.wantReplicas(6)
}

func TestRescalesOfTheNativeHPACountAgainstAPolicy(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(10, "2")
	s.nativeHPA("10")
	s.apply(onQueue(custom, "behavior: {scaleDown: {stabilizationWindowSeconds: 0, policies: [{type: Pods, value: 3, periodSeconds: 600}]}}"))
	s.expect(decision, "DryRun 2", "would scale to 7")
	s.setOld("8")
	s.expect(get("khpa/web", "{.status.lastScaleDecision['reason', 'currentReplicas']}"), "DryRun 8")
	s.kubectl("delete", "hpa", "old")
	s.expect(get("khpa/web", "{.status.lastScaleDecision['reason', 'currentReplicas', 'desiredReplicas']}"), "PolicyLimited 7 7")
}

func TestTakingOverAtZero(t *testing.T) {
	const scaledToZero = `{.status.conditions[?(@.type=="ScaledToZero")].status}`
	ours := onQueue(custom, atOnce, "minReplicas: 0")
	for name, move := range map[string]func(space){
		"after a dry run": func(s space) {
			s.kubectl("delete", "hpa", "old")
		},
		"when the native HPA goes first": func(s space) {
			s.kubectl("delete", "khpa", "web")
			s.kubectl("delete", "hpa", "old")
			s.apply(ours)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t, shared)
			s.web(2, "0")
			s.nativeHPA("0", "minReplicas: 0")
			s.expect(get("hpa/old", scaledToZero), "True")
			// The dry run shows when the controller has learned of that.
			s.apply(ours)
			s.expect(decision, "DryRun 0")
			s.expect(get("khpa/web", scaledToZero), "True")
			move(s)
			s.expect(active, "True ValidMetricFound")
			s.wantReplicas(0)
			s.setQueue("3")
			s.expect(replicas, "<3>")

			t.Log("A later zero is someone else's.")
			s.expect(get("khpa/web", "<{.status.currentReplicas}>"), "<3>")
			s.kubectl("scale", "deployment", "web", "--replicas=0")
			s.expect(decision, "ScalingDisabled")
		})
	}
}

func TestTargetThatWasStoppedByHandStaysAtZero(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(0, "3")
	s.nativeHPA("3", "minReplicas: 0")
	s.expect(get("hpa/old", "{.status.conditions[*].reason}"), "ScalingDisabled")
	s.apply(onQueue(custom, atOnce, "minReplicas: 0"))
	s.expect(decision, "DryRun")
	s.kubectl("delete", "hpa", "old")
	s.expect(decision, "ScalingDisabled")
	s.wantReplicas(0)
}
