package simulate

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/replay"
)

const maxSubjects = 8

// subject is an HPA to simulate.
type subject struct {
	*manifest.HPA
	// workload is nil if no file has the HPA's target.
	workload *manifest.Workload
	label    string

	// The rest is set once the load has been read. columns has a name for each metric.
	scenario *replay.Scenario
	columns  []string
}

// readSubjects returns the HPAs that have one of the names, or all of them if there are no names.
func (o *options) readSubjects(names []string, stdin io.Reader) ([]*subject, error) {
	set := &manifest.Set{Namespace: cmp.Or(*o.namespace, metav1.NamespaceDefault)}
	for _, path := range o.files {
		if err := set.Read(path, stdin); err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(set.HPAs, func(h *manifest.HPA) bool { return h.Name == name }) {
			return nil, fmt.Errorf("the files have no HPA named %q; each file needs its own -f", name)
		}
	}
	var subjects []*subject
	for _, h := range set.HPAs {
		if len(names) > 0 && !slices.Contains(names, h.Name) {
			continue
		}
		if len(h.Errors) > 0 {
			return nil, fmt.Errorf("%s: HPA %q: %s", h.File, h.Name, strings.Join(h.Errors, "; "))
		}
		subjects = append(subjects, &subject{HPA: h, workload: targetOf(h, set)})
	}
	switch {
	case len(subjects) == 0:
		return nil, fmt.Errorf("there is no HorizontalPodAutoscaler in %s", strings.Join(o.files, ", "))
	case len(subjects) > maxSubjects:
		return nil, fmt.Errorf("there are %d HPAs, and the limit is %d; name those to compare, as in: kubectl hpa simulate %s -f FILE", len(subjects), maxSubjects, subjects[0].Name)
	}
	label(subjects)
	return subjects, nil
}

// targetOf prefers a workload in the HPA's own file, and then one in its directory, since variants to compare have the same names.
func targetOf(h *manifest.HPA, set *manifest.Set) *manifest.Workload {
	within := func(near func(file string) bool) *manifest.Workload {
		part := manifest.Set{Workloads: slices.DeleteFunc(slices.Clone(set.Workloads), func(w *manifest.Workload) bool { return !near(w.File) })}
		return part.Target(h)
	}
	return cmp.Or(
		within(func(file string) bool { return file == h.File }),
		within(func(file string) bool { return filepath.Dir(file) == filepath.Dir(h.File) }),
		set.Target(h))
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
