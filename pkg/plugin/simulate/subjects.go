package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/stock"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const maxSubjects = 8

// Subject is an HPA to replay.
type Subject struct {
	*manifest.HPA
	// Written is the HPA as its file or its cluster has it.
	Written *unstructured.Unstructured
	// Live is the HPA as the cluster has it, with its status, or nil if it is from a file.
	Live *hpav2.HorizontalPodAutoscaler
	// Runner is the controller of a live HPA, and Mode that of its label or its namespace's.
	Runner live.Runner
	Mode   served.Mode
	// Label tells the subject from the others.
	Label string

	metrics []decision.Metric
	// pod has the requests. It is nil if they are unknown.
	pod *observe.Pod
	// template is the whole of that pod, which has the limits.
	template *corev1.Pod
	// replicas is nil unless the target's manifest has a count.
	replicas *int32
	// podNames has those of a live target.
	podNames []string
	// withScaledObject returns objects among which to look for a ScaledObject.
	withScaledObject func(name string) (*manifest.Set, error)
	// metricDelay is nil unless a flag gives one.
	metricDelay *time.Duration
	// stock is nil unless Kubernetes' own controller runs the HPA. It then tells what applies.
	// release tells which fields may be added to a native HPA, and is nil if that is unknown.
	stock, release *stock.Cluster

	// The rest is set once the load has been read. columns and demands have an entry for each metric.
	Scenario   *replay.Scenario
	columns    []*load.Column
	demands    []*demand
	Capacities []Capacity
}

// fileSubjects returns the HPAs that have one of the names, or all of them if there are no names.
func (in *Input) fileSubjects(cmd *cobra.Command, names []string) ([]*Subject, error) {
	written := map[*manifest.HPA]*unstructured.Unstructured{}
	namespace := cmp.Or(*in.connection.Namespace, metav1.NamespaceDefault)
	set, err := manifest.Visit(in.files, namespace, cmd.InOrStdin(), func(object *unstructured.Unstructured, h *manifest.HPA) {
		if h != nil {
			written[h] = object
		}
	})
	if err != nil {
		return nil, err
	}
	// HPAs that are chosen by name must be there, so one that is left unread does not matter.
	if len(set.Unread) > 0 && len(names) == 0 {
		return nil, errors.New(set.Unread[0])
	}
	all := set.HPAs
	if len(all) == 0 {
		all = set.ScaledObjects
	}
	for _, name := range names {
		if !slices.ContainsFunc(all, func(h *manifest.HPA) bool { return h.IsCalled(name) }) {
			return nil, fmt.Errorf("the files have no HPA named %q; each file needs its own -f", name)
		}
	}
	var chosen []*manifest.HPA
	for _, h := range all {
		if len(names) > 0 && !slices.ContainsFunc(names, h.IsCalled) {
			continue
		}
		if len(h.Errors) > 0 {
			return nil, fmt.Errorf("%s: HPA %q: %s", h.File, h.Name, strings.Join(h.Errors, "; "))
		}
		if h.ScaledObject != nil {
			if written[h], err = h.AsKEDAMakesIt(); err != nil {
				return nil, fmt.Errorf("%s: ScaledObject %q: %w; give the HPA that KEDA has made", h.File, h.ScaledObject.Name, err)
			}
		}
		chosen = append(chosen, h)
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("there is no HorizontalPodAutoscaler in %s", strings.Join(in.files, ", "))
	}
	if len(chosen) > maxSubjects {
		return nil, fmt.Errorf("there are %d HPAs, which is too many; choose by name, as in: kubectl hpa %s %s -f FILE", len(chosen), cmd.Name(), chosen[0].Name)
	}
	var subjects []*Subject
	for _, h := range chosen {
		s := &Subject{HPA: h, Written: written[h], withScaledObject: func(string) (*manifest.Set, error) { return set, nil }}
		in.addWorkload(s, set.ApplyNear(h.File))
		subjects = append(subjects, s)
	}
	return subjects, nil
}

func (in *Input) checkCount(cmd *cobra.Command, subjects []*Subject) error {
	if !in.OnlyOne || len(subjects) == 1 {
		return nil
	}
	var labels []string
	for _, s := range subjects {
		labels = append(labels, s.Label)
	}
	return fmt.Errorf("%s takes one HPA, and there are %s; give the name or the file of one", cmd.Name(), strings.Join(labels, ", "))
}

func (in *Input) addWorkload(s *Subject, applied *manifest.Applied) {
	workload := applied.Target(s.Namespace, s.Stored.Spec.ScaleTargetRef)
	if workload != nil {
		s.template = applied.Pod(workload)
		s.pod = observe.TrimPod(s.template, in.Manager.Features.PodLevelResources)
		s.replicas = workload.Replicas
	}
}

// addMetrics refuses an HPA with a metric that cannot be evaluated.
func (in *Input) addMetrics(s *Subject) error {
	s.metrics = in.Manager.Settings(s.Stored, time.Now()).Spec.Metrics
	for i, m := range s.metrics {
		if m.Problem != "" {
			return fmt.Errorf("%s: spec.metrics[%d]: %s", s.Label, i, m.Problem)
		}
	}
	return nil
}

func keysOfAll(subjects []*Subject) (keys []string) {
	for _, s := range subjects {
		for i := range s.metrics {
			keys = append(keys, keysOf(s.metrics, i)...)
		}
	}
	return keys
}

// label gives the subjects the shortest kind of label that tells them apart.
func label(subjects []*Subject) {
	for _, labelOf := range []func(int, *Subject) string{
		func(_ int, s *Subject) string { return s.Name },
		func(_ int, s *Subject) string { return filepath.Base(s.File) },
		func(_ int, s *Subject) string { return s.File },
		func(_ int, s *Subject) string { return customkind.ShortNameOf(s.Stored) + "/" + s.Name },
		func(i int, s *Subject) string { return fmt.Sprintf("%s (%d)", s.Name, i+1) },
	} {
		distinct := map[string]bool{}
		for i, s := range subjects {
			s.Label = labelOf(i, s)
			distinct[s.Label] = true
		}
		if len(distinct) == len(subjects) {
			return
		}
	}
}
