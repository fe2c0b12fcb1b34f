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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

const maxSubjects = 8

// Subject is an HPA to replay.
type Subject struct {
	*manifest.HPA
	// Written is the HPA as its file has it, or as it could be applied again if it is from a cluster.
	Written *unstructured.Unstructured
	// Label tells the subject from the others.
	Label string
	// workload and pod are nil if no file has the HPA's target.
	workload *manifest.Workload
	pod      *corev1.Pod

	// The rest is set once the load has been read. demands has an entry for each metric.
	Scenario   *replay.Scenario
	demands    []*demand
	Capacities []Capacity
}

// readSubjects returns the HPAs that have one of the names, or all of them if there are no names.
func (in *Input) readSubjects(names []string, stdin io.Reader) ([]*Subject, error) {
	written := map[*manifest.HPA]*unstructured.Unstructured{}
	namespace := cmp.Or(*in.connection.Namespace, metav1.NamespaceDefault)
	set, err := manifest.Visit(in.files, namespace, stdin, func(object *unstructured.Unstructured, h *manifest.HPA) {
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
		return nil, fmt.Errorf("there is no HorizontalPodAutoscaler in %s", strings.Join(in.files, ", "))
	case len(chosen) > maxSubjects:
		return nil, fmt.Errorf("there are %d HPAs, and the limit is %d; name those to compare, as in: kubectl hpa simulate %s -f FILE", len(chosen), maxSubjects, chosen[0].Name)
	}
	var subjects []*Subject
	for _, h := range chosen {
		subjects = append(subjects, newSubject(h, written[h], set))
	}
	label(subjects)
	return subjects, nil
}

func newSubject(h *manifest.HPA, written *unstructured.Unstructured, set *manifest.Set) *Subject {
	applied := set.ApplyNear(h.File)
	s := &Subject{HPA: h, Written: written, workload: applied.Target(h.Namespace, h.Stored.Spec.ScaleTargetRef)}
	if s.workload != nil {
		s.pod = applied.Pod(s.workload)
	}
	return s
}

// label gives the subjects the shortest kind of label that tells them apart.
func label(subjects []*Subject) {
	for _, labelOf := range []func(int, *Subject) string{
		func(_ int, s *Subject) string { return s.Name },
		func(_ int, s *Subject) string { return filepath.Base(s.File) },
		func(_ int, s *Subject) string { return s.File },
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
