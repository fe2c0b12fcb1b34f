package annotations

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
)

// shownLength is the length at which a value is cut in a message.
const shownLength = 64

// Problem is a value that cannot be read.
type Problem struct {
	Key string
	// Value is as the user wrote it. Print ShownValue.
	Value string
	// Allowed completes the sentence "It must be ...".
	Allowed string
}

// ShownValue returns the value as one short line, with any character that cannot be seen as an escape.
func (p Problem) ShownValue() string {
	quoted := strconv.QuoteToASCII(p.Value[:min(len(p.Value), shownLength+1)])
	return plaintext.Clean(quoted[1:len(quoted)-1], shownLength)
}

// Effect says what is made of the value, as a clause.
func (p Problem) Effect() string {
	return "it cannot be read, so " + cmp.Or(Find(p.Key).Unreadable, "it is ignored")
}

// SpoilsCalendar reports whether the problem leaves the HPA without a Calendar.
func (p Problem) SpoilsCalendar() bool { return p.Key == Schedules || p.Key == TimeZone }

// String names the annotation, its value and what is allowed. It is safe to print.
func (p Problem) String() string {
	return fmt.Sprintf(`annotation %s must be %s, not "%s"`, p.Key, p.Allowed, p.ShownValue())
}

// Parse reads the known keys, and returns their problems in the order of Keys. It ignores surrounding spaces and,
// except in names, the case of letters. A value with a problem counts as unset, except that an unreadable Paused is a pause without an end.
func Parse(annotations map[string]string) (values Values, problems []Problem) {
	for i := range All {
		a := &All[i]
		text, found := annotations[a.Key]
		if !found {
			continue
		}
		if err := a.parse(&values, text); errors.Is(err, errNotAllowed) {
			problems = append(problems, Problem{Key: a.Key, Value: text, Allowed: a.MustBe()})
		} else if err != nil {
			problems = append(problems, Problem{Key: a.Key, Value: text, Allowed: a.MustBe() + " (" + plaintext.Error(err) + ")"})
		}
	}
	return values, problems
}

// errNotAllowed is for a value of which there is no more to say than what it must be.
var errNotAllowed = errors.New("not allowed")

// MustBe completes the sentence "It must be ...".
func (a *Annotation) MustBe() string {
	return cmp.Or(a.Allowed, fmt.Sprintf("a whole number from %d to %d, in digits only", a.Lowest, a.Highest))
}

func (a *Annotation) parse(v *Values, text string) error {
	if a.read != nil {
		return a.read(v, text)
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil || int32(n) < a.Lowest || int32(n) > a.Highest {
		return errNotAllowed
	}
	a.setNumber(v, int32(n))
	return nil
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
