package load

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// timeKind is what the times of one file must have in common to be comparable.
type timeKind string

const (
	offset   timeKind = "an offset"
	zoned    timeKind = "a time with a zone"
	zoneless timeKind = "a time without a zone"
)

const (
	// Numbers in this range are Unix times from 1973 to 2286.
	minUnixSeconds, maxUnixSeconds = 1e8, 1e10
	// maxFirstOffset is the highest number at which a count of seconds, or of some other unit, may start.
	maxFirstOffset = 10_000

	digits = "0123456789"
	day    = 24 * time.Hour
)

var (
	plainNumber  = regexp.MustCompile(`^\d+([.,]\d+)?$`)
	leadingZeros = regexp.MustCompile(`^0\d\d`)
	timeOfDay    = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d)$`)
	rounded      = regexp.MustCompile(`^[\d.,]+[eE]\+?\d+$`)

	// timeWords name a column of times without giving it a unit.
	timeWords = strings.Fields("time timestamp stamp t ts ds offset elapsed date datetime when at epoch unix utc")
	timeUnits = []struct {
		unit  time.Duration
		words []string
	}{
		{time.Millisecond, strings.Fields("ms msec millis millisecond milliseconds")},
		{time.Second, strings.Fields("s sec secs second seconds")},
		{time.Minute, strings.Fields("m min mins minute minutes")},
		{time.Hour, strings.Fields("h hr hrs hour hours")},
		{day, strings.Fields("d day days")},
		{7 * day, strings.Fields("w wk week weeks")},
	}
)

func isTimeWord(word string) bool { return slices.Contains(timeWords, word) }

// offsetUnit returns what a plain number counts in a column of times with that name, or 0 if the name does not tell.
func offsetUnit(name string) time.Duration {
	words := wordsOf(name)
	for _, word := range words {
		for _, u := range timeUnits {
			if slices.Contains(u.words, word) {
				return u.unit
			}
		}
	}
	onlyTimeWords := len(words) > 0 && len(slices.DeleteFunc(words, isTimeWord)) == 0
	if name == "" || onlyTimeWords {
		return time.Second
	}
	return 0
}

// timeParser reads the times of one column.
type timeParser struct {
	name  string
	dates *dateParser
	// counting is set if plain numbers start near zero, and so count the unit.
	counting bool
	unit     time.Duration
}

// parseTimes returns times without a zone in UTC.
func parseTimes(name string, cells []string, place func(row int) string) (times []time.Time, first timeKind, err error) {
	if compact := compactDates(cells); compact != nil {
		return compact, zoneless, nil
	}
	p := &timeParser{name: name, dates: newDateParser(cells), unit: offsetUnit(name)}
	p.counting = startsCount(cells[0]) || startsCount(cells[len(cells)-1])
	for row, cell := range cells {
		t, kind, err := p.parse(cell)
		if row == 0 {
			first = kind
		}
		if err == nil && kind != first {
			err = fmt.Errorf("is %s, but the first row has %s", kind, first)
		}
		if err != nil {
			return nil, "", fmt.Errorf("%s: the time %.40q %w", place(row), cell, err)
		}
		times = append(times, t)
	}
	return times, first, nil
}

func numberOf(text string) float64 {
	n, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return n
}

func startsCount(cell string) bool {
	_, isOffset := parseOffset(cell)
	return isOffset || plainNumber.MatchString(cell) && numberOf(cell) <= maxFirstOffset
}

// parse returns an error that follows the time in a sentence.
func (p *timeParser) parse(text string) (time.Time, timeKind, error) {
	if plainNumber.MatchString(text) {
		return p.parseNumber(text)
	}
	if d, ok := parseOffset(text); ok {
		return time.Unix(0, 0).UTC().Add(d), offset, nil
	}
	if t, kind, ok := p.dates.parse(text); ok {
		return t, kind, nil
	}
	return time.Time{}, "", p.refusal(text)
}

func (p *timeParser) refusal(text string) error {
	switch {
	case dayOrMonth.MatchString(text) && !p.dates.ordered:
		return errors.New("may have the day or the month first; write it as 2026-01-02 15:04:05")
	case text == "":
		return errors.New("is empty; if this is a row of units, move them into the header, as in cpu (millicores)")
	case !strings.ContainsAny(text, digits):
		return errors.New("is not like a time; remove a row that is a total, a second header or a note")
	case rounded.MatchString(text):
		return errors.New("has been rounded, as a spreadsheet does to long numbers; save it with all its digits")
	default:
		return errors.New("is not like 2026-01-02T15:04:05Z, 2026-01-02 15:04:05, Unix seconds or milliseconds, or an offset such as 90s")
	}
}

func (p *timeParser) parseNumber(text string) (time.Time, timeKind, error) {
	n := numberOf(text)
	seconds := n * max(p.unit, time.Millisecond).Seconds()
	// 1,200 may be a number of thousands, and 0700 a time of day.
	_, fraction, _ := strings.Cut(text, ",")
	ambiguous := len(fraction) == 3 || leadingZeros.MatchString(text)
	isCount := p.counting && seconds < minUnixSeconds && !ambiguous
	switch {
	case n == 0:
		return unixTime(0), offset, nil
	case isCount && p.unit == 0:
		return time.Time{}, "", fmt.Errorf("is a plain number, and the name %.40q gives it no unit; if these are times, name the column seconds, minutes or hours", p.name)
	case isCount:
		return unixTime(seconds), offset, nil
	}
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if n >= perSecond*minUnixSeconds && n < perSecond*maxUnixSeconds && text[0] != '0' {
			return unixTime(n / perSecond), zoned, nil
		}
	}
	return time.Time{}, "", errors.New("is not Unix seconds or milliseconds; give an offset its unit, as in 90s or 5m, " +
		"and write a date as 2026-01-02 15:04:05, not as a spreadsheet's count of days")
}

func unixTime(seconds float64) time.Time {
	return time.UnixMilli(int64(math.Round(1000 * seconds))).UTC()
}

// parseOffset reads 90s, 1.5h, 2d12h and 0:01:30.
func parseOffset(text string) (time.Duration, bool) {
	text = strings.ReplaceAll(strings.ToLower(text), " ", "")
	if strings.Contains(text, ":") {
		text = timeOfDay.ReplaceAllString(text, "${1}h${2}m${3}s")
	}
	if !strings.ContainsAny(text, "smhdw") {
		return 0, false
	}
	if d, err := time.ParseDuration(text); err == nil {
		return d, true
	}
	d, err := model.ParseDuration(text)
	return time.Duration(d), err == nil
}
