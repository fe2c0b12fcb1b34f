package load

import (
	"errors"
	"fmt"
	"math"
	"regexp"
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

// Numbers in these ranges are Unix times from 1973 to 2286. A smaller first number, up to maxFirstOffset, starts a count of seconds.
const (
	minUnixSeconds, maxUnixSeconds = 1e8, 1e10
	maxFirstOffset                 = 10_000
)

var (
	dateLayouts = []string{
		time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07",
		"2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 Z07:00", "2006-01-02 15:04:05 UTC", "2006-01-02T15:04Z07:00", "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly,
		"2006/1/2 15:04:05", "2006/1/2 15:04", "2.1.2006 15:04:05", "2.1.2006 15:04", "2 Jan 2006 15:04:05", "Jan 2, 2006 15:04:05",
	}
	plainNumber = regexp.MustCompile(`^\d+([.,]\d+)?$`)
	timeOfDay   = regexp.MustCompile(`^(\d+):([0-5]\d):([0-5]\d)$`)
	dayOrMonth  = regexp.MustCompile(`^\d\d?[/-]\d\d?[/-]\d\d`)
	rounded     = regexp.MustCompile(`^[\d.,]+[eE]\+?\d+$`)
)

// clock parses the times of one file.
type clock struct {
	// otherUnit is set if the column's name says that plain numbers are not seconds.
	otherUnit bool
	// kind is that of the first time.
	kind timeKind
	// layout is the index of the latest layout that fitted.
	layout int
}

// parse returns an error that follows the time in a sentence.
func (c *clock) parse(text string) (time.Time, error) {
	t, kind, err := c.parseAny(text)
	if err == nil && c.kind != "" && kind != c.kind {
		return t, fmt.Errorf("is %s, but the first row has %s", kind, c.kind)
	}
	c.kind = kind
	return t, err
}

func (c *clock) parseAny(text string) (time.Time, timeKind, error) {
	if plainNumber.MatchString(text) {
		return c.parseNumber(text)
	}
	if d, ok := parseOffset(text); ok {
		return time.Unix(0, 0).UTC().Add(d), offset, nil
	}
	for i := range dateLayouts {
		index := (c.layout + i) % len(dateLayouts)
		if t, err := time.ParseInLocation(dateLayouts[index], strings.ToUpper(text), time.UTC); err == nil {
			if c.layout = index; strings.Contains(dateLayouts[index], "Z") || strings.Contains(dateLayouts[index], "UTC") {
				return t, zoned, nil
			}
			return t, zoneless, nil
		}
	}
	switch {
	case dayOrMonth.MatchString(text):
		return time.Time{}, "", errors.New("may have the day or the month first; write it as 2026-01-02 15:04:05")
	case rounded.MatchString(text):
		return time.Time{}, "", errors.New("has been rounded, as a spreadsheet does to long numbers; save it with all its digits")
	default:
		return time.Time{}, "", errors.New("is not like 2026-01-02T15:04:05Z, 2026-01-02 15:04:05, Unix seconds or milliseconds, or an offset such as 90s")
	}
}

func (c *clock) parseNumber(text string) (time.Time, timeKind, error) {
	switch n, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); {
	case n >= 1000*minUnixSeconds && n < 1000*maxUnixSeconds:
		return unixTime(n / 1000), zoned, nil
	case n >= minUnixSeconds && n < maxUnixSeconds:
		return unixTime(n), zoned, nil
	case n == 0, n < minUnixSeconds && !c.otherUnit && !strings.Contains(text, ",") && (n <= maxFirstOffset || c.kind == offset):
		return unixTime(n), offset, nil
	default:
		return time.Time{}, "", errors.New("is not Unix seconds or milliseconds; give an offset its unit, as in 90s or 5m, and write a date as 2026-01-02 15:04:05")
	}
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
