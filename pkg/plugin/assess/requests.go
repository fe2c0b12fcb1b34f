package assess

import (
	"context"
	"fmt"
	"slices"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

func (e *Assessment) missingRequests(context.Context) (findings []Finding) {
	for _, p := range withoutRequests(e.Input) {
		m := &e.d.Spec.Metrics[p.Index]
		fix := fmt.Sprintf("give every container a %s request: %s", m.Name, e.kubectl("edit", e.target()))
		owned := ownedPods(e.Input)
		mixed := len(owned) > 0 && len(owned) < len(e.Input.Pods)
		if mixed && !missesRequest(e.Input, owned, p.Index) {
			fix = "give the other pods a request or other labels" + e.orCountOwnedOnly()
		}
		findings = append(findings, e.finding(MissingRequest, explain.Problem(e.d, p), fix).because("no "+m.Name+" request"))
	}
	return findings
}

func ownedPods(in *decision.Input) []decision.Pod {
	return slices.DeleteFunc(slices.Clone(in.Pods), func(pod decision.Pod) bool { return pod.Ownership == decision.NotOwned })
}

func missesRequest(observed *decision.Input, pods []decision.Pod, metric int) bool {
	in := *observed
	in.Pods = pods
	return slices.ContainsFunc(withoutRequests(&in), func(p *decision.Proposal) bool { return p.Index == metric })
}

// withoutRequests returns the proposals that fail for a missing request. It ignores failed queries, so that a missing request shows even while there are no samples.
func withoutRequests(observed *decision.Input) []*decision.Proposal {
	in := *observed
	in.Readings = slices.Clone(in.Readings)
	for i := range in.Readings {
		in.Readings[i].Error = ""
	}
	return slices.DeleteFunc(decision.Decide(&in, nil).Invalid(), func(p *decision.Proposal) bool { return p.Reason != hpav2.MetricMissingRequest })
}

func (e *fileExam) missingRequests() {
	in, target := e.in, e.workload
	if target == nil {
		return
	}
	d := decision.Decide(in, nil)
	for _, p := range withoutRequests(in) {
		fix := fmt.Sprintf("set resources.requests.%s in that template", in.Spec.Metrics[p.Index].Name)
		if !missesRequest(in, ownedPods(in), p.Index) {
			fix += ", or give it labels that " + target.String() + " does not select"
		}
		e.add(MissingRequest, e.File, explain.Problem(d, p), fix)
	}
}
