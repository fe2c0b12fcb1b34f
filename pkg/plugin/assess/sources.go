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
	for _, s := range values.Sources {
		if s.Pods == nil || e.workload == nil || len(e.applied.Pod(e.workload).Spec.Containers) == 0 {
			continue
		}
		if _, err := observe.TrimPod(e.applied.Pod(e.workload), false).Address.Port(s.Pods.Port); err != nil {
			e.add(InvalidMetric, e.File, fmt.Sprintf("the source of %q cannot read a pod of %s: %v", s.Metric, e.workload, err), "declare the port in the pod template, without hostNetwork")
		}
	}
}
