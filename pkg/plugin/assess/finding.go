package assess

import (
	"fmt"
	"slices"
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// causeLimit keeps a cause within a column of a table.
const causeLimit = 60

// HPA names an HPA.
type HPA struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Kind is khpa for the custom kind, and empty for the native one.
	Kind string `json:"kind,omitempty"`
}

// HPAOf returns the name of an HPA in a cluster.
func HPAOf(hpa *hpav2.HorizontalPodAutoscaler) HPA { return subjectOf(hpa, nil).id() }

// Label is the name for people.
func (h HPA) Label() string {
	name := strings.TrimPrefix(h.Namespace+"/"+h.Name, "/")
	if h.Kind != "" {
		name += " (" + h.Kind + ")"
	}
	return name
}

// Finding is one thing that is wrong with an HPA.
type Finding struct {
	HPA
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Cause is the Message in a few words.
	Cause   string `json:"cause"`
	Message string `json:"message"`
	// Fix is a change to make. A command comes last in it, after a colon.
	Fix string `json:"fix"`
	// Ignored has the annotations that NotInForce is about in a cluster. A field goes by its annotation.
	Ignored []string `json:"ignored,omitempty"`
	// Others are the other HPAs that suffer from the same failure of a metrics API or of their controller. They have no finding of their own for it.
	Others []HPA `json:"others,omitempty"`

	// outage is the same in the findings that have one cause. It is empty if the cause is this HPA's own.
	outage string
}

// because replaces the cause that the code alone gives.
func (f Finding) because(cause string) Finding {
	f.Cause = plaintext.Clean(cause, causeLimit)
	return f
}

// subject is the HPA that findings are about.
type subject struct {
	// custom is set for the kind of autoscaling.kube-hpa.io.
	custom          bool
	namespace, name string
	// connection is the flags that lead to its cluster.
	connection []string
}

func subjectOf(hpa *hpav2.HorizontalPodAutoscaler, connection []string) subject {
	return subject{customkind.Is(hpa), hpa.Namespace, hpa.Name, connection}
}

func (s subject) id() HPA {
	id := HPA{Namespace: cli.Line(s.namespace), Name: cli.Line(s.name)}
	if s.custom {
		id.Kind = customkind.ShortName
	}
	return id
}

func (s subject) finding(code Code, message, fix string) Finding {
	kind := kinds[code.Rank()]
	return Finding{HPA: s.id(), Code: code, Severity: kind.Severity, Cause: kind.Cause, Message: cli.Line(message), Fix: cli.Line(fix)}
}

// kubectl returns a command for the subject's cluster and namespace.
func (s subject) kubectl(words ...string) string {
	return cli.Command(slices.Concat([]string{"kubectl"}, s.connection, []string{"-n", s.namespace}, words)...)
}

// plugin returns a command of kubectl hpa for the subject. kubectl finds no plugin after a flag.
func (s subject) plugin(command string) string {
	return cli.Command(slices.Concat([]string{"kubectl", "hpa", command}, s.connection, []string{"-n", s.namespace, s.hpa()})...)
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
