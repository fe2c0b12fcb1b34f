package observe

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unique"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Label is a key with a value. It takes one word, and equal labels share their text.
type Label = unique.Handle[pair]

type pair struct{ key, value string }

// anyLabel stands for every pod. An index files a selector under it if that requires no label.
var anyLabel Label

// Labels is a pod's labels, as a selector reads them.
type Labels []Label

func newLabels(set map[string]string) Labels {
	l := make(Labels, 0, len(set))
	for key, value := range set {
		l = append(l, unique.Make(pair{key, value}))
	}
	slices.SortFunc(l, func(a, b Label) int { return strings.Compare(a.Value().key, b.Value().key) })
	return l
}

// Lookup returns the value of key, and whether it is present.
func (l Labels) Lookup(key string) (string, bool) {
	for _, label := range l {
		if p := label.Value(); p.key == key {
			return p.value, true
		}
	}
	return "", false
}

// Has reports whether key is present.
func (l Labels) Has(key string) bool {
	_, present := l.Lookup(key)
	return present
}

// Get returns the value of key, or "".
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Selector is a label selector that an index can answer.
type Selector struct {
	labels.Selector
	// Required has an entry for each requirement that lists values. A matching pod has one label of every entry.
	Required []Labels
	text     string
}

// ErrNoSelector is the error of a selector that is empty, and so would match every pod.
var ErrNoSelector = errors.New(decision.NoSelector)

// String returns the selector in its canonical form.
func (s *Selector) String() string { return s.text }

// ParseSelector parses the selector of a scale subresource.
func ParseSelector(text string) (*Selector, error) {
	parsed, err := labels.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the target's selector is malformed: %w", err)
	}
	if parsed.Empty() {
		return nil, ErrNoSelector
	}
	s := &Selector{Selector: parsed, text: text}
	if canonical := parsed.String(); canonical != text {
		s.text = canonical
	}
	requirements, _ := parsed.Requirements()
	for _, r := range requirements {
		if op := r.Operator(); op == selection.Equals || op == selection.DoubleEquals || op == selection.In {
			var oneOf Labels
			for value := range r.Values() {
				oneOf = append(oneOf, unique.Make(pair{r.Key(), value}))
			}
			s.Required = append(s.Required, oneOf)
		}
	}
	return s, nil
}

// narrowest returns the entry of Required whose labels have the smallest total size, or anyLabel if there is none.
func (s *Selector) narrowest(size func(Label) int) Labels {
	narrowest, least := Labels{anyLabel}, math.MaxInt
	for _, oneOf := range s.Required {
		total := 0
		for _, label := range oneOf {
			total += size(label)
		}
		if total < least {
			narrowest, least = oneOf, total
		}
	}
	return narrowest
}

// Split returns a label's key and value.
func Split(label Label) (key, value string) { return label.Value().key, label.Value().value }
