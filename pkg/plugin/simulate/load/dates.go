package load

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	plainDates = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006", "Jan 2, 2006", "Jan 2 2006",
		"January 2, 2006", "Mon Jan 2 2006", "Mon, 2 Jan 2006", "Mon, Jan 2, 2006", "Monday, January 2, 2006",
	}
	dayFirstDates   = []string{"2/1/2006", "2-1-2006", "2/1/06", "2-1-06"}
	monthFirstDates = []string{"1/2/2006", "1-2-2006", "1/2/06", "1-2-06"}
	clocks          = withZones("15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM")
	// wholeLayouts are those that are not a date and then a time of day.
	wholeLayouts = []string{"20060102T150405Z0700", "20060102T150405", "20060102T1504", "Mon Jan 2 15:04:05 UTC 2006", "Mon Jan 2 15:04:05 2006"}
	// compactLayouts look like Unix times from 2033 on, or in milliseconds like those before 1980.
	compactLayouts = []string{"20060102", "2006010215", "200601021504", "20060102150405", "0601021504"}

	dayOrMonth = regexp.MustCompile(`^(\d\d?)[/-](\d\d?)[/-]\d\d`)
)

func withZones(clocks ...string) (all []string) {
	zones := []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07", " UTC", " GMT", " GMT-0700", " GMT-07:00", " UTC-07:00", " -0700 MST"}
	for _, clock := range clocks {
		for _, zone := range zones {
			all = append(all, clock+zone)
		}
	}
	return all
}

// layouts tries the one that fitted last before the others.
type layouts struct {
	all  []string
	last int
}

func (l *layouts) parse(text string) (time.Time, bool) {
	for i := range l.all {
		index := (l.last + i) % len(l.all)
		if t, err := time.ParseInLocation(l.all[index], text, time.UTC); err == nil {
			l.last = index
			return t, true
		}
	}
	return time.Time{}, false
}

// kind is that of the latest time that was parsed.
func (l *layouts) kind() timeKind {
	for _, zone := range []string{"Z07", "-07", "UTC", "GMT"} {
		if strings.Contains(l.all[l.last], zone) {
			return zoned
		}
	}
	return zoneless
}

// dateParser reads the dates of one column.
type dateParser struct {
	dates, clocks, whole layouts
	// ordered is set if the column shows whether the day or the month comes first.
	ordered bool
}

func newDateParser(cells []string) *dateParser {
	order := orderOf(cells)
	return &dateParser{
		dates: layouts{all: slices.Concat(plainDates, order)}, clocks: layouts{all: clocks}, whole: layouts{all: wholeLayouts},
		ordered: order != nil,
	}
}

// orderOf returns the layouts that fit the first date such as 03/17/2026 that can be read only one way.
func orderOf(cells []string) []string {
	const months = 12
	for _, cell := range cells {
		parts := dayOrMonth.FindStringSubmatch(cell)
		if parts == nil {
			return nil
		}
		first, _ := strconv.Atoi(parts[1])
		second, _ := strconv.Atoi(parts[2])
		switch {
		case first > months:
			return dayFirstDates
		case second > months:
			return monthFirstDates
		}
	}
	return nil
}

func (p *dateParser) parse(text string) (time.Time, timeKind, bool) {
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	// A browser ends a date with the name of its zone.
	text, _, _ = strings.Cut(text, " (")
	dateText, clockText := splitDate(text)
	date, isDate := p.dates.parse(dateText)
	if !isDate {
		t, ok := p.whole.parse(text)
		return t, p.whole.kind(), ok
	}
	if clockText == "" {
		return date, zoneless, true
	}
	clock, ok := p.clocks.parse(clockText)
	t := time.Date(date.Year(), date.Month(), date.Day(), clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), clock.Location())
	return t, p.clocks.kind(), ok
}

// splitDate cuts before the hour, which the first colon follows.
func splitDate(text string) (date, clock string) {
	toHour, _, found := strings.Cut(text, ":")
	if !found {
		return text, ""
	}
	date = strings.TrimRight(toHour, digits)
	return strings.TrimRight(date, "T_ ,@"), text[len(date):]
}

// isDate is true whichever of the day and the month comes first.
func isDate(cell string) bool {
	_, _, ok := newDateParser(nil).parse(cell)
	return ok || dayOrMonth.MatchString(cell)
}

// compactDates returns the times of a column in which every cell is a date in digits alone, such as 2026030207.
func compactDates(cells []string) []time.Time {
	for _, layout := range compactLayouts {
		var times []time.Time
		for _, cell := range cells {
			t, err := time.Parse(layout, cell)
			if err != nil || len(cell) != len(layout) || cell[0] != '2' || t.Year() > 2099 {
				break
			}
			times = append(times, t)
		}
		if len(times) == len(cells) {
			return times
		}
	}
	return nil
}
