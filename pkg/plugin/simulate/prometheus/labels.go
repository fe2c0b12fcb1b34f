package prometheus

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

var (
	// namesOrigin matches the usual names for where a series comes from. Any other must be on every job to count.
	namesOrigin  = regexp.MustCompile(`(?i)^(k8s_|kube_|kubernetes_)?(cluster|env|environment|region|datacenter|site)(_?(id|uid|name))?$`)
	namesReplica = regexp.MustCompile(`(^|_)replica_*$`)
	// withinCluster matches what Kubernetes' service discovery and cAdvisor tell apart.
	withinCluster = regexp.MustCompile(`^(__name__|job|instance|endpoint|service|metrics_path|id|name|image|cpu)$|namespace|pod|container|node|zone|kubernetes_io`)
)

// once remembers the answers that all workloads share. A failure is not remembered.
type once[K comparable, V any] struct {
	mutex   sync.Mutex
	answers map[K]V
}

func (o *once[K, V]) get(key K, ask func() (V, error)) (V, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if answer, found := o.answers[key]; found {
		return answer, nil
	}
	answer, err := ask()
	if err != nil {
		return answer, err
	}
	if o.answers == nil {
		o.answers = map[K]V{}
	}
	o.answers[key] = answer
	return answer, nil
}

// labelNames are sorted.
type labelNames []string

// labelsOf returns those of the series that a selector matches, from the server's index.
func (s *Server) labelsOf(ctx context.Context, selector string) (names labelNames, err error) {
	err = s.call(ctx, func(ctx context.Context, api v1.API) (v1.Warnings, error) {
		found, warnings, err := api.LabelNames(ctx, []string{selector}, s.span.Start, s.span.End)
		for _, name := range found {
			names = append(names, string(name))
		}
		return warnings, err
	})
	slices.Sort(names)
	return names, err
}

// spellings returns the labels that stand for a word such as pod, the word itself first.
func (names labelNames) spellings(word string) []string {
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == word || !spells(name, word) })
	if slices.Contains(names, word) {
		return append([]string{word}, others...)
	}
	return others
}

func spells(label, word string) bool {
	return slices.ContainsFunc([]string{"", "exported_", "kubernetes_", "k8s_"}, func(prefix string) bool {
		return label == prefix+word || label == prefix+word+"_name"
	})
}

// jobs has the labels of one target of each scrape job. It is empty if the server does not keep the series up.
type jobs []model.Metric

func (s *Server) scrapeJobs(ctx context.Context) (jobs, error) {
	return s.jobs.get(struct{}{}, func() (all jobs, err error) {
		matrix, err := s.queryRange(ctx, "topk by (job) (1, up)", s.spanIn(2))
		for _, series := range matrix {
			all = append(all, series.Metric)
		}
		return all, err
	})
}

// having counts the jobs that have a label.
func (j jobs) having(label string) (count int) {
	for _, target := range j {
		if target[model.LabelName(label)] != "" {
			count++
		}
	}
	return count
}

// sortLabels finds the labels that tell clusters apart, whose series must not be mixed, and those that tell apart
// copies of one series, such as two replicas of Prometheus make. Both are external labels, which every job has.
func sortLabels(names labelNames, j jobs, seen sample, c Candidate) (origins, copies []string) {
	origins, copies = []string{"cluster"}, []string{"job"}
	for _, name := range names {
		mayBeExternal := len(j) == 0 || j.having(name) > 0
		// cAdvisor's own labels are known. Only the jobs can tell another metric's from external ones.
		external := j.having(name) == len(j) && (len(j) > 0 || c.isResource()) && !withinCluster.MatchString(name)
		switch {
		case name == "cluster":
		case namesReplica.MatchString(name) && mayBeExternal, name == "prometheus_replica":
			copies = append(copies, name)
		case namesOrigin.MatchString(name) && mayBeExternal:
			if strings.Contains(strings.ToLower(name), "cluster") || seen.differsIn(name) {
				origins = append(origins, name)
			}
		case !external || !seen.differsIn(name):
		case c.pods != "" && seen.hasCopiesBy(name):
			copies = append(copies, name)
		default:
			origins = append(origins, name)
		}
	}
	return origins, copies
}
