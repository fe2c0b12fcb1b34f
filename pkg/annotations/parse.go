package annotations

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/calendar"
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
	case Schedules, TimeZone:
		return "it cannot be read, so only the schedules that the running controller has read before apply"
	default:
		return "it cannot be read, so it is ignored"
	}
}

// SpoilsCalendar reports whether the problem leaves the HPA without a Calendar.
func (p Problem) SpoilsCalendar() bool { return p.Key == Schedules || p.Key == TimeZone }

// String names the annotation, its value and what is allowed. It is safe to print.
func (p Problem) String() string {
	return fmt.Sprintf(`annotation %s must be %s, not "%s"`, p.Key, p.Allowed, p.ShownValue())
}

// Parse reads the known keys, and returns their problems in the order of Keys. It ignores surrounding spaces and,
// except in names, the case of letters. A value with a problem counts as unset, except that an unreadable Paused is a pause without an end.
func Parse(annotations map[string]string) (Values, []Problem) {
	p := parser{annotations: annotations}
	values := Values{
		SelectionStrategy: p.strategy(),
		SyncPeriodSeconds: p.number(SyncPeriodSeconds, hpav2.MinSyncPeriodSeconds, hpav2.MaxSyncPeriodSeconds, 0),
		Pause:             p.pause(),
		Fallback:          p.fallback(),
	}
	values.Calendar, values.TimeZone = p.calendar()
	values.WarmUp = p.seconds(WarmUpSeconds, 0, MaxWarmUpSeconds, 0)
	values.LookAhead = p.seconds(LookAheadSeconds, 1, MaxLookAheadSeconds, 0)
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

func (p *parser) seconds(key string, lowest, highest, unset int32) time.Duration {
	return time.Duration(p.number(key, lowest, highest, unset)) * time.Second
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
	until, err := calendar.ParseTime(text)
	if err != nil {
		p.reject(Paused, "true, false, or an RFC 3339 time with a zone, such as 2030-01-31T18:00:00Z")
		return Pause{Requested: true}
	}
	// The zero time is long past, and must not read as a pause without an end.
	return Pause{Requested: !until.IsZero(), Until: until}
}

func (p *parser) fallback() Fallback {
	replicas := p.number(FallbackReplicas, 1, math.MaxInt32, 0)
	after := p.seconds(FallbackAfterSeconds, 0, MaxFallbackAfterSeconds, DefaultFallbackAfterSeconds)
	if replicas == 0 {
		return Fallback{}
	}
	return Fallback{Replicas: replicas, After: after}
}

// calendar returns none under a zone that is unknown. UTC in its place would apply the bounds at the wrong hours.
func (p *parser) calendar() (*calendar.Calendar, *time.Location) {
	entries, zone := p.entries(), p.zone()
	if len(entries) == 0 || slices.ContainsFunc(p.problems, Problem.SpoilsCalendar) {
		return nil, zone
	}
	return &calendar.Calendar{Entries: entries, Zone: cmp.Or(zone, time.UTC)}, zone
}

func (p *parser) entries() []calendar.Entry {
	// The spaces before the first line are its indentation.
	text, found := p.annotations[Schedules]
	if !found {
		return nil
	}
	entries, err := calendar.Parse(text)
	if err != nil {
		p.reject(Schedules, fmt.Sprintf("a YAML or JSON list of schedules (%s)", plaintext.Error(err)))
	}
	return entries
}

func (p *parser) zone() *time.Location {
	name, found := p.text(TimeZone)
	if !found {
		return nil
	}
	zone, found := calendar.Zone(name)
	if !found {
		p.reject(TimeZone, "the IANA name of a time zone with its capitals, such as Europe/Berlin or UTC")
	}
	return zone
}
