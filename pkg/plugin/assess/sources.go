package assess

import (
	"fmt"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// badSources finds the sources that serve no metric, and those whose pods the controller would refuse to read.
func (e *fileExam) badSources() {
	if e.Stored == nil {
		return
	}
	values, _ := annotations.Parse(e.Stored.Annotations)
	if unused := values.Sources.Unused(e.Stored.Spec.Metrics); unused != "" {
		e.add(InvalidMetric, e.File, unused, "correct the name, in the spec or in "+annotations.Sources)
	}
	if values.Sources == nil || e.workload == nil {
		return
	}
	pod := e.applied.Pod(e.workload)
	address := observe.TrimPod(pod, false).Address
	for _, s := range values.Sources {
		if s.Pods == nil || len(pod.Spec.Containers) == 0 {
			continue
		}
		if _, err := address.Port(s.Pods.Port); err != nil {
			e.add(InvalidMetric, e.File, fmt.Sprintf("the source of %q cannot read a pod of %s: %v", s.Metric, e.workload, err), "declare the port in the pod template, without hostNetwork")
		}
	}
}
