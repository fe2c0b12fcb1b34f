package annotations

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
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

func setFallbackAfter(v *Values, n int32) {
	if v.Fallback.Replicas > 0 {
		v.Fallback.After = seconds(n)
	}
}

func readStrategy(v *Values, text string) error {
	for _, strategy := range []hpav2.SelectionStrategy{hpav2.LabelSelector, hpav2.OwnerReferences} {
		if strings.EqualFold(strings.TrimSpace(text), string(strategy)) {
			v.SelectionStrategy = strategy
			return nil
		}
	}
	return errNotAllowed
}

func readPause(v *Values, text string) error {
	text = strings.ToUpper(strings.TrimSpace(text))
	v.Pause.Requested = text != "FALSE"
	if text == "TRUE" || text == "FALSE" {
		return nil
	}
	until, err := calendar.ParseTime(text)
	if err != nil {
		return errNotAllowed
	}
	// The zero time is long past, and must not read as a pause without an end.
	v.Pause = Pause{Requested: !until.IsZero(), Until: until}
	return nil
}

// readSchedules trims nothing, since the spaces before the first line are its indentation.
func readSchedules(v *Values, text string) error {
	entries, err := calendar.Parse(text)
	if err == nil && len(entries) > 0 {
		v.Calendar = &calendar.Calendar{Entries: entries, Zone: time.UTC}
	}
	return err
}

// readZone leaves no calendar under a zone that is unknown. UTC in its place would apply the bounds at the wrong hours.
func readZone(v *Values, text string) error {
	zone, found := calendar.Zone(strings.TrimSpace(text))
	if !found {
		v.Calendar = nil
		return errNotAllowed
	}
	v.TimeZone = zone
	if v.Calendar != nil {
		v.Calendar.Zone = zone
	}
	return nil
}
