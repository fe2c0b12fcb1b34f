package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// Report is the output of check.
type Report struct {
	Findings []assess.Finding `json:"findings"`
	// Unchecked says what could not be read.
	Unchecked []string `json:"unchecked,omitempty"`
	// FromStatus is the number of metrics whose values are those in their HPAs' statuses.
	FromStatus int `json:"fromStatus,omitempty"`

	hpas int
}

func (r *Report) sort() {
	slices.SortStableFunc(r.Findings, func(a, b assess.Finding) int {
		return cmp.Or(a.Code.Rank()-b.Code.Rank(), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	r.Unchecked = slices.Compact(slices.Sorted(slices.Values(r.Unchecked)))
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
		fmt.Fprintf(&text, "The statuses gave %s, which may be out of date.\n", cli.Count(r.FromStatus, "metric value"))
	}
	return text.String()
}
