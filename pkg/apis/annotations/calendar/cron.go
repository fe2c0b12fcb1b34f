package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const day = 24 * time.Hour

// clockTimes are the times that a cron matches. They are in UTC, and stand for what a zone's clocks show.
type clockTimes struct {
	candidates *cron.SpecSchedule
	// unlessLast is nil for a cron without L. A candidate that is not on a month's last day must match it too.
	unlessLast *cron.SpecSchedule
	// except has the midnights of the days that are left out.
	except []time.Time
}

// next returns the first match that is later than t, or the zero time.
func (c *clockTimes) next(t time.Time) time.Time {
	match := c.candidates.Next(t)
	for !match.IsZero() && c.skipsDayOf(match) {
		match = c.candidates.Next(match.Truncate(day).Add(day - time.Second))
	}
	return match
}

func (c *clockTimes) skipsDayOf(candidate time.Time) bool {
	if slices.ContainsFunc(c.except, candidate.Truncate(day).Equal) {
		return true
	}
	isLast := candidate.Add(day).Day() == 1
	return c.unlessLast != nil && !isLast && !c.unlessLast.Next(candidate.Add(-time.Second)).Equal(candidate)
}

// parseCron reads the value of a field. It adds L and Sunday as 7 to what the library knows.
func parseCron(field, text string) (*clockTimes, error) {
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("a cron takes its zone from the annotation kube-hpa.io/time-zone, not from TZ=")
	}
	parts, hasLast := strings.Fields(strings.ToLower(text)), false
	if len(parts) == 5 {
		parts[2], hasLast = lastAs31(parts[2])
		parts[4] = sundayAsZero(parts[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(parts, " "))
	if err != nil {
		return nil, fmt.Errorf("%s %.40q is not a cron of minute, hour, day (1 to 31, or L), month and weekday (0 to 7): %w", field, text, err)
	}
	schedule, byClock := parsed.(*cron.SpecSchedule)
	if !byClock {
		return nil, errors.New(`@every does not say when it starts; write a cron such as "0 */2 * * *"`)
	}
	schedule.Location = time.UTC
	times := &clockTimes{candidates: schedule}
	if hasLast {
		times.unlessLast = new(*schedule)
		times.candidates.Dom |= 1<<28 | 1<<29 | 1<<30
	}
	// The library looks five years ahead, which reaches any date, and minute by minute if a field is empty.
	if schedule.Minute == 0 || schedule.Hour == 0 || times.next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, fmt.Errorf("%s %.40q never comes", field, text)
	}
	return times, nil
}

// lastAs31 replaces L in a list of days by the one day that is always a month's last.
func lastAs31(days string) (replaced string, found bool) {
	items := strings.Split(days, ",")
	for i, item := range items {
		if item == "l" {
			items[i], found = "31", true
		}
	}
	return strings.Join(items, ","), found
}

var (
	weekdayNumbers = strings.NewReplacer("sun", "0", "mon", "1", "tue", "2", "wed", "3", "thu", "4", "fri", "5", "sat", "6")
	// upToSunday captures the first day and the step of a range that ends the week.
	upToSunday = regexp.MustCompile(`^(?:([0-7])-7|([1-7])-0)(?:/([1-9]))?$`)
)

// sundayAsZero rewrites a list of weekdays for the library, whose week ends on Saturday.
func sundayAsZero(weekdays string) string {
	var items []string
	for item := range strings.SplitSeq(weekdays, ",") {
		switch found := upToSunday.FindStringSubmatch(weekdayNumbers.Replace(item)); {
		case found != nil:
			first, _ := strconv.Atoi(cmp.Or(found[1], found[2]))
			step, _ := strconv.Atoi(cmp.Or(found[3], "1"))
			for weekday := first; weekday <= 7; weekday += step {
				items = append(items, strconv.Itoa(weekday%7))
			}
		case item == "7" || strings.HasPrefix(item, "7-"):
			items = append(items, "0"+item[1:])
		default:
			items = append(items, item)
		}
	}
	return strings.Join(items, ",")
}
