package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

const maxSubjects = 8

// subject is an HPA to simulate.
type subject struct {
	*manifest.HPA
	// workload and pod are nil if no file has the HPA's target.
	workload *manifest.Workload
	pod      *corev1.Pod
	label    string

	// The rest is set once the load has been read. demands has an entry for each metric.
	scenario   *replay.Scenario
	demands    []*demand
	capacities []capacity
}

// readSubjects returns the HPAs that have one of the names, or all of them if there are no names.
func (o *options) readSubjects(names []string, stdin io.Reader) ([]*subject, error) {
	set, err := manifest.Read(o.files, cmp.Or(*o.namespace, metav1.NamespaceDefault), stdin)
	if err != nil {
		return nil, err
	}
	// HPAs that are chosen by name must be there, so one that is left unread does not matter.
	if len(set.Unread) > 0 && len(names) == 0 {
		return nil, errors.New(set.Unread[0])
	}
	for _, name := range names {
		if !slices.ContainsFunc(set.HPAs, func(h *manifest.HPA) bool { return h.Name == name }) {
			return nil, fmt.Errorf("the files have no HPA named %q; each file needs its own -f", name)
		}
	}
	var chosen []*manifest.HPA
	for _, h := range set.HPAs {
		if len(names) > 0 && !slices.Contains(names, h.Name) {
			continue
		}
		if len(h.Errors) > 0 {
			return nil, fmt.Errorf("%s: HPA %q: %s", h.File, h.Name, strings.Join(h.Errors, "; "))
		}
		chosen = append(chosen, h)
	}
	switch {
	case len(chosen) == 0:
		return nil, fmt.Errorf("there is no HorizontalPodAutoscaler in %s", strings.Join(o.files, ", "))
	case len(chosen) > maxSubjects:
		return nil, fmt.Errorf("there are %d HPAs, and the limit is %d; name those to compare, as in: kubectl hpa simulate %s -f FILE", len(chosen), maxSubjects, chosen[0].Name)
	}
	var subjects []*subject
	for _, h := range chosen {
		subjects = append(subjects, newSubject(h, set))
	}
	label(subjects)
	return subjects, nil
}

func newSubject(h *manifest.HPA, set *manifest.Set) *subject {
	applied := set.ApplyNear(h.File)
	s := &subject{HPA: h, workload: applied.Target(h.Namespace, h.Stored.Spec.ScaleTargetRef)}
	if s.workload != nil {
		s.pod = applied.Pod(s.workload)
	}
	return s
}

// label gives the subjects the shortest kind of label that tells them apart.
func label(subjects []*subject) {
	for _, labelOf := range []func(int, *subject) string{
		func(_ int, s *subject) string { return s.Name },
		func(_ int, s *subject) string { return filepath.Base(s.File) },
		func(_ int, s *subject) string { return s.File },
		func(i int, s *subject) string { return fmt.Sprintf("%s (%d)", s.Name, i+1) },
	} {
		distinct := map[string]bool{}
		for i, s := range subjects {
			s.label = labelOf(i, s)
			distinct[s.label] = true
		}
		if len(distinct) == len(subjects) {
			return
		}
	}
}
