package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

// Report is the output of check.
type Report struct {
	Findings []Finding `json:"findings"`
	// Unchecked says what could not be read.
	Unchecked []string `json:"unchecked,omitempty"`
	// FromStatus is the number of metrics whose values are those in their HPAs' statuses.
	FromStatus int `json:"fromStatus,omitempty"`

	hpas int
}

func (r *Report) sort() {
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(a.Code.Rank()-b.Code.Rank(), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	r.Unchecked = slices.Compact(slices.Sorted(slices.Values(r.Unchecked)))
}

// mergeOutages keeps the first of the sorted findings that have one cause.
func (r *Report) mergeOutages() {
	merged, first := []Finding{}, map[string]int{}
	for _, f := range r.Findings {
		i, seen := first[f.outage]
		if f.outage == "" || !seen {
			first[f.outage] = len(merged)
			merged = append(merged, f)
		} else if f.HPA != merged[i].HPA {
			merged[i].Others = append(merged[i].Others, f.HPA)
		}
	}
	for i := range merged {
		merged[i].Others = slices.Compact(merged[i].Others)
	}
	r.Findings = merged
}

// Text is the finding for people.
func (f Finding) Text() string {
	text := fmt.Sprintf("%s: %s: %s\n  %s\n", f.Severity, f.Label(), f.Code, f.Message)
	if len(f.Others) > 0 {
		var names []string
		for _, other := range f.Others {
			names = append(names, other.Label())
		}
		text += fmt.Sprintf("  The same for %s: %s\n", cli.Count(len(names), "other HPA"), some(names))
	}
	return text + "  Fix: " + f.Fix + "\n"
}

func (r *Report) text() string {
	var text strings.Builder
	for _, f := range r.Findings {
		text.WriteString(f.Text() + "\n")
	}
	count := "No findings"
	if len(r.Findings) > 0 {
		count = cli.Count(len(r.Findings), "finding")
	}
	fmt.Fprintf(&text, "%s in %s", count, cli.Count(r.hpas, "HPA"))
	if len(r.Unchecked) > 0 {
		text.WriteString(", as far as they could be read")
	}
	text.WriteString(".\n")
	if r.FromStatus > 0 {
		fmt.Fprintf(&text, "The statuses, at most %.0f minutes old, gave %s. To ask the adapters, add --fresh.\n",
			live.TrustedAge.Minutes(), cli.Count(r.FromStatus, "metric value"))
	}
	return text.String()
}
