package annotations

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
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
	switch p.Key {
	case Paused:
		return "it cannot be read, so the HPA is paused"
	case FallbackAfterSeconds:
		return fmt.Sprintf("it cannot be read, so the default of %d applies", DefaultFallbackAfterSeconds)
	default:
		return "it cannot be read, so it is ignored"
	}
}

// String names the annotation, its value and what is allowed. It is safe to print.
func (p Problem) String() string {
	return fmt.Sprintf(`annotation %s must be %s, not "%s"`, p.Key, p.Allowed, p.ShownValue())
}

// Parse reads the known keys, and returns their problems in the order of Keys. It ignores surrounding spaces and
// the case of letters. A value with a problem counts as unset, except that an unreadable Paused is a pause without an end.
func Parse(annotations map[string]string) (Values, []Problem) {
	p := parser{annotations: annotations}
	values := Values{
		SelectionStrategy: p.strategy(),
		SyncPeriodSeconds: p.number(SyncPeriodSeconds, hpav2.MinSyncPeriodSeconds, hpav2.MaxSyncPeriodSeconds, 0),
		Pause:             p.pause(),
		Fallback:          p.fallback(),
	}
	return values, p.problems
}

type parser struct {
	annotations map[string]string
	problems    []Problem
}

func (p *parser) text(key string) (string, bool) {
	text, found := p.annotations[key]
	return strings.TrimSpace(text), found
}

func (p *parser) reject(key, allowed string) {
	p.problems = append(p.problems, Problem{Key: key, Value: p.annotations[key], Allowed: allowed})
}

func (p *parser) strategy() hpav2.SelectionStrategy {
	text, found := p.text(SelectionStrategy)
	if !found {
		return ""
	}
	for _, strategy := range []hpav2.SelectionStrategy{hpav2.LabelSelector, hpav2.OwnerReferences} {
		if strings.EqualFold(text, string(strategy)) {
			return strategy
		}
	}
	p.reject(SelectionStrategy, fmt.Sprintf("%s or %s", hpav2.LabelSelector, hpav2.OwnerReferences))
	return ""
}

func (p *parser) number(key string, lowest, highest, unset int32) int32 {
	text, found := p.text(key)
	if !found {
		return unset
	}
	if n, err := strconv.ParseInt(text, 10, 32); err == nil && lowest <= int32(n) && int32(n) <= highest {
		return int32(n)
	}
	p.reject(key, fmt.Sprintf("a whole number from %d to %d, in digits only", lowest, highest))
	return unset
}

func (p *parser) pause() Pause {
	text, found := p.text(Paused)
	text = strings.ToUpper(text)
	switch {
	case !found || text == "FALSE":
		return Pause{}
	case text == "TRUE":
		return Pause{Requested: true}
	}
	// RFC 3339 allows a space in place of the T, and date --rfc-3339 prints one.
	until, err := time.Parse(time.RFC3339, strings.Replace(text, " ", "T", 1))
	if err != nil {
		p.reject(Paused, "true, false, or an RFC 3339 time with a zone, such as 2030-01-31T18:00:00Z")
		return Pause{Requested: true}
	}
	// The zero time is long past, and must not read as a pause without an end.
	return Pause{Requested: !until.IsZero(), Until: until.UTC()}
}

func (p *parser) fallback() Fallback {
	replicas := p.number(FallbackReplicas, 1, math.MaxInt32, 0)
	after := p.number(FallbackAfterSeconds, 0, MaxFallbackAfterSeconds, DefaultFallbackAfterSeconds)
	if replicas == 0 {
		return Fallback{}
	}
	return Fallback{Replicas: replicas, After: time.Duration(after) * time.Second}
}
