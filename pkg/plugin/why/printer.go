package why

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

// entry is what is printed of one HPA. Unlike an explanation, it does not keep the HPA's namespace in memory.
type entry struct {
	uid  types.UID
	item Item
	text string
	// state differs between two looks if there is something new to tell.
	state   string
	unread  []string
	assumed bool
	err     error
}

// printer prints text as it comes, and JSON or YAML at the end of a look. Of a later look, it prints only what has changed.
type printer struct {
	*options
	out, errOut io.Writer

	// states are those of the last look, and noted the notes that have been printed.
	states map[types.UID]string
	noted  sets.Set[string]
	look   look
}

// look is what has come of one look so far.
type look struct {
	states  map[types.UID]string
	changed []Item
	unread  sets.Set[string]
	assumed bool
}

func newPrinter(cmd *cobra.Command, o *options) *printer {
	return &printer{options: o, out: cmd.OutOrStdout(), errOut: cmd.ErrOrStderr(), noted: sets.New[string]()}
}

// render may be called concurrently.
func (p *printer) render(e *explanation) entry {
	item := e.item()
	rendered := entry{uid: e.UID, item: item, unread: e.Unread, assumed: item.Source == Computed}
	if p.output == "" {
		rendered.text = e.text()
	}
	if p.watch.On {
		rendered.state = stateOf(e)
	}
	return rendered
}

// stateOf leaves out the time and the metrics' values, which differ at every look.
func stateOf(e *explanation) string {
	d := ptr.Deref(e.shown.Status.LastScaleDecision, hpav2.ScaleDecision{})
	d.LastTransitionTime = metav1.Time{}
	state, _ := json.Marshal(d)
	state = fmt.Append(state, e.Status.CurrentReplicas, e.Status.DesiredReplicas)
	for _, c := range e.Status.Conditions {
		state = fmt.Append(state, c.Type, c.Status, c.Reason)
	}
	for _, f := range e.findings {
		state = fmt.Append(state, f.Code, f.Cause)
	}
	return string(state)
}

func (p *printer) begin(chosen *live.Chosen) {
	p.look = look{states: map[types.UID]string{}, changed: []Item{}, unread: sets.New(chosen.Unread...)}
}

func (p *printer) add(e entry) error {
	if e.err != nil {
		return e.err
	}
	l := &p.look
	l.states[e.uid] = e.state
	l.unread.Insert(e.unread...)
	l.assumed = l.assumed || e.assumed
	if last, known := p.states[e.uid]; known && last == e.state {
		return nil
	}
	l.changed = append(l.changed, e.item)
	if p.output != "" {
		return nil
	}
	if len(l.changed) == 1 {
		p.watch.Heading(p.out, p.output)
	} else {
		e.text = "\n" + e.text
	}
	_, err := io.WriteString(p.out, e.text)
	return err
}

func (p *printer) end() error {
	l, first := &p.look, p.states == nil
	p.states = l.states
	if len(l.states) == 0 {
		p.note(p.errOut, "", "No HPAs found in "+p.choice.Place()+".")
	}
	for _, unread := range sets.List(l.unread) {
		p.note(p.errOut, "", "Warning: "+unread)
	}
	assumption := fmt.Sprintf("Assumed of the manager: %s.", p.manager)
	if l.assumed && p.output == "" {
		p.note(p.out, "\n", assumption)
	} else if l.assumed {
		p.note(p.errOut, "", assumption)
	}
	if p.output == "" || !first && len(l.changed) == 0 {
		return nil
	}
	p.watch.Heading(p.out, p.output)
	if len(p.choice.Names) == 1 && len(l.states) == 1 {
		return p.output.Print(p.out, l.changed[0].single(), nil)
	}
	return p.output.Print(p.out, List{Items: l.changed}, nil)
}

// note prints a line once, however long the watch.
func (p *printer) note(w io.Writer, before, line string) {
	if !p.noted.Has(line) {
		p.noted.Insert(line)
		_, _ = fmt.Fprintln(w, before+cli.Line(line))
	}
}
