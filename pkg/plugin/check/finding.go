package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kube-hpa/kube-hpa/pkg/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// Code names a kind of finding.
type Code string

// The codes. Those from InvalidManifest on are found only in files.
const (
	TargetUnavailable Code = "TargetUnavailable"
	AmbiguousSelector Code = "AmbiguousSelector"
	InvalidSelector   Code = "InvalidSelector"
	MissingRequest    Code = "MissingRequest"
	InvalidMetric     Code = "InvalidMetric"
	BadAnnotation     Code = "BadAnnotation"
	StuckAtZero       Code = "StuckAtZero"
	AtMaxReplicas     Code = "AtMaxReplicas"
	CountDiffers      Code = "CountDiffers"
	UnownedPods       Code = "UnownedPods"
	Paused            Code = "Paused"
	DryRun            Code = "DryRun"
	InvalidSpec       Code = "InvalidSpec"
	InvalidManifest   Code = "InvalidManifest"
	APIWarning        Code = "APIWarning"
	ReplicasSet       Code = "ReplicasSet"
)

// Severity says how bad a finding is.
type Severity string

const (
	// Error is for an HPA that cannot do its job, or part of it.
	Error Severity = "error"
	// Warning is for one that works, but perhaps not as its owner expects.
	Warning Severity = "warning"
)

// errorCodes and warningCodes are in order, the worst first.
var (
	errorCodes   = []Code{InvalidManifest, InvalidSpec, TargetUnavailable, AmbiguousSelector, InvalidSelector, StuckAtZero, MissingRequest, InvalidMetric}
	warningCodes = []Code{UnownedPods, AtMaxReplicas, BadAnnotation, APIWarning, ReplicasSet, CountDiffers, Paused, DryRun}
)

// Finding is one thing that is wrong with one HPA.
type Finding struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Kind is khpa for the custom kind, and empty for the native one.
	Kind     string   `json:"kind,omitempty"`
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Fix is a change to make. A command comes last in it, after a colon.
	Fix string `json:"fix"`
}

// Report is the output of check.
type Report struct {
	Findings []Finding `json:"findings"`
	// Unchecked says what could not be read.
	Unchecked []string `json:"unchecked,omitempty"`

	hpas int
}

// subject is the HPA that findings are about.
type subject struct {
	// custom is set for the kind of autoscaling.kube-hpa.io.
	custom          bool
	namespace, name string
	// connection is the flags that lead to its cluster.
	connection []string
}

func (s subject) finding(code Code, message, fix string) Finding {
	severity := Warning
	if slices.Contains(errorCodes, code) {
		severity = Error
	}
	f := Finding{Namespace: cli.Line(s.namespace), Name: cli.Line(s.name), Code: code, Severity: severity, Message: cli.Line(message), Fix: cli.Line(fix)}
	if s.custom {
		f.Kind = customkind.ShortName
	}
	return f
}

// kubectl returns a command for the subject's cluster and namespace.
func (s subject) kubectl(words ...string) string {
	return cli.Command(slices.Concat([]string{"kubectl"}, s.connection, []string{"-n", s.namespace}, words)...)
}

// hpa is the subject as kubectl names it. In this form, no name can pass for a flag.
func (s subject) hpa() string { return s.sibling(s.name) }

// sibling is an HPA of the subject's kind, as kubectl names it.
func (s subject) sibling(name string) string {
	if s.custom {
		return customkind.ShortName + "/" + name
	}
	return customkind.NativeShortName + "/" + name
}

// patch returns the command that patches HPAs of the subject's kind. A custom kind has no strategic merge.
func (s subject) patch(patch string, hpas ...string) string {
	words := slices.Concat([]string{"patch"}, hpas, []string{"-p", patch})
	if s.custom {
		words = append(words, "--type=merge")
	}
	return s.kubectl(words...)
}

func (r *Report) sort() {
	order := slices.Concat(errorCodes, warningCodes)
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(slices.Index(order, a.Code)-slices.Index(order, b.Code), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	r.Unchecked = slices.Compact(slices.Sorted(slices.Values(r.Unchecked)))
}

func (r *Report) text() string {
	var text strings.Builder
	for _, f := range r.Findings {
		name := strings.TrimPrefix(f.Namespace+"/"+f.Name, "/")
		if f.Kind != "" {
			name += " (" + f.Kind + ")"
		}
		fmt.Fprintf(&text, "%s: %s: %s\n  %s\n  Fix: %s\n\n", f.Severity, name, f.Code, f.Message, f.Fix)
	}
	count := "No findings"
	if len(r.Findings) > 0 {
		count = cli.Count(len(r.Findings), "finding")
	}
	fmt.Fprintf(&text, "%s in %s", count, cli.Count(r.hpas, "HPA"))
	if len(r.Unchecked) > 0 {
		text.WriteString(", as far as they could be read")
	}
	return text.String() + ".\n"
}
