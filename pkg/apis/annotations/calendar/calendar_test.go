package calendar

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(200)
	m.Run()
}

var twoToFifty = Base{Min: 2, Max: 50}

func calendarOf(t rapid.TB, zoneName string, entries ...string) *Calendar {
	t.Helper()
	parsed, err := Parse("- {" + strings.Join(entries, "}\n- {") + "}")
	zone, found := Zone(zoneName)
	if err != nil || !found {
		t.Fatalf("the entries: %v; the zone is found: %t", err, found)
	}
	return &Calendar{Entries: parsed, Zone: zone}
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := ParseTime(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// expectChanges follows the calendar from a time, and compares each change as the zone's clocks show it.
func expectChanges(t *testing.T, c *Calendar, from string, want ...string) {
	t.Helper()
	var got []string
	for now := at(t, from); len(got) < len(want); {
		change, found := c.NextChange(twoToFifty, now)
		if !found {
			got = append(got, "none")
			break
		}
		now = change.At
		if bounds, _ := c.At(twoToFifty, now); bounds != change.Bounds {
			t.Errorf("at %s the bounds are %+v, but %+v were announced", now, bounds, change.Bounds)
		}
		got = append(got, fmt.Sprintf("%s %d-%d %v", now.In(c.Zone).Format("Jan 2 15:04 MST"), change.Min, change.Max, change.Names()))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOfficeHoursAndASale(t *testing.T) {
	c := calendarOf(t, "Europe/Berlin",
		`name: office, cron: "30 7 * * 1-5", for: 11h, minReplicas: 10`,
		`name: sale, from: "2027-11-26T00:00:00Z", for: 72h, minReplicas: 60, maxReplicas: 200`)
	expectChanges(t, c, "2027-11-25T12:00:00Z",
		"Nov 25 18:30 CET 2-50 []", "Nov 26 01:00 CET 60-200 [sale]", "Nov 29 01:00 CET 2-50 []", "Nov 29 07:30 CET 10-50 [office]")
}

func TestBounds(t *testing.T) {
	for name, c := range map[string]struct {
		base    Base
		entries []string
		want    Bounds
	}{
		"a lower minimum":             {twoToFifty, []string{"minReplicas: 1"}, Bounds{1, 50, "a", ""}},
		"a lower maximum":             {twoToFifty, []string{"maxReplicas: 5"}, Bounds{2, 5, "", "a"}},
		"the highest of each":         {twoToFifty, []string{"minReplicas: 9, maxReplicas: 10", "minReplicas: 3, maxReplicas: 20"}, Bounds{9, 20, "a", "b"}},
		"a minimum above the maximum": {twoToFifty, []string{"minReplicas: 60"}, Bounds{50, 50, "a", ""}},
		"above another's maximum":     {twoToFifty, []string{"minReplicas: 9", "maxReplicas: 5"}, Bounds{9, 9, "a", "a"}},
		"above the spec's too":        {twoToFifty, []string{"minReplicas: 60", "maxReplicas: 5"}, Bounds{50, 50, "a", "a"}},
		"a maximum below the minimum": {twoToFifty, []string{"maxReplicas: 1"}, Bounds{1, 1, "a", "a"}},
		"zero":                        {Base{Min: 2, Max: 50, WakesFromZero: true}, []string{"minReplicas: 0"}, Bounds{0, 50, "a", ""}},
		"zero without a way back":     {twoToFifty, []string{"minReplicas: 0"}, Bounds{1, 50, "a", ""}},
		"parked":                      {twoToFifty, []string{"maxReplicas: 0"}, Bounds{0, 0, "a", "a"}},
		"parked with a minimum of 0":  {twoToFifty, []string{"minReplicas: 0, maxReplicas: 0"}, Bounds{0, 0, "a", "a"}},
		"parked under another's 0":    {twoToFifty, []string{"maxReplicas: 0", "minReplicas: 0"}, Bounds{0, 0, "b", "a"}},
		"parked under a minimum":      {twoToFifty, []string{"maxReplicas: 0", "minReplicas: 3"}, Bounds{3, 3, "b", "b"}},
		"parked under a maximum":      {twoToFifty, []string{"maxReplicas: 0", "maxReplicas: 5"}, Bounds{2, 5, "", "b"}},
		"parked without a way back":   {Base{Min: 2, Max: 50, CannotPark: true}, []string{"maxReplicas: 0"}, Bounds{1, 1, "a", "a"}},
	} {
		for i := range c.entries {
			c.entries[i] += fmt.Sprintf(", name: %c, cron: '@daily', for: 1d", 'a'+i)
		}
		if got, _ := calendarOf(t, "UTC", c.entries...).At(c.base, at(t, "2027-01-01T12:00:00Z")); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTheClocksGoForward(t *testing.T) {
	const before = "2027-03-27T12:00:00Z"
	expectChanges(t, calendarOf(t, "Europe/Berlin", `name: a, cron: "30 7 * * *", for: 1h, minReplicas: 9`), before,
		"Mar 28 07:30 CEST 9-50 [a]", "Mar 28 08:30 CEST 2-50 []")
	expectChanges(t, calendarOf(t, "Europe/Berlin", `name: skipped, cron: "30 2 * * *", for: 1h, minReplicas: 9`), before,
		"Mar 28 03:00 CEST 9-50 [skipped]", "Mar 28 04:00 CEST 2-50 []", "Mar 29 02:30 CEST 9-50 [skipped]")
	expectChanges(t, calendarOf(t, "Europe/Berlin", `name: across, cron: "0 22 * * *", for: 8h, minReplicas: 9`), before,
		"Mar 27 22:00 CET 9-50 [across]", "Mar 28 07:00 CEST 2-50 []")
}

func TestTheClocksGoBack(t *testing.T) {
	const before = "2027-10-30T12:00:00Z"
	expectChanges(t, calendarOf(t, "Europe/Berlin", `name: a, cron: "30 7 * * *", for: 1h, minReplicas: 9`), before,
		"Oct 31 07:30 CET 9-50 [a]", "Oct 31 08:30 CET 2-50 []")
	expectChanges(t, calendarOf(t, "Europe/Berlin", `name: twice, cron: "0 2 * * *", for: 20m, minReplicas: 9`), before,
		"Oct 31 02:00 CEST 9-50 [twice]", "Oct 31 02:20 CEST 2-50 []", "Oct 31 02:00 CET 9-50 [twice]", "Oct 31 02:20 CET 2-50 []")
	expectChanges(t, calendarOf(t, "Europe/Berlin", `name: across, cron: "0 22 * * *", for: 8h, minReplicas: 9`), before,
		"Oct 30 22:00 CEST 9-50 [across]", "Oct 31 05:00 CET 2-50 []")
}

func TestUntilEndsByTheClock(t *testing.T) {
	berlin := func(fields string) *Calendar {
		return calendarOf(t, "Europe/Berlin", "name: a, maxReplicas: 0, "+fields)
	}
	weekend := berlin(`cron: "0 19 * * 5", until: "0 7 * * 1"`)
	expectChanges(t, weekend, "2027-03-26T12:00:00Z", "Mar 26 19:00 CET 0-0 [a]", "Mar 29 07:00 CEST 2-50 []", "Apr 2 19:00 CEST 0-0 [a]")
	expectChanges(t, weekend, "2027-10-30T12:00:00Z", "Nov 1 07:00 CET 2-50 []")
	expectChanges(t, berlin(`cron: "0 19 * * *", until: "0 * * * *"`), "2027-01-01T00:00:00Z", "Jan 1 19:00 CET 0-0 [a]", "Jan 1 20:00 CET 2-50 []")
	expectChanges(t, berlin(`from: 2027-12-23T17:00:00Z, until: "0 7 3 1 *"`), "2027-01-01T00:00:00Z", "Dec 23 18:00 CET 0-0 [a]", "Jan 3 07:00 CET 2-50 []", "none")
	expectChanges(t, berlin(`from: 2029-01-01T00:00:00Z, until: "0 0 29 2 *"`), "2029-06-01T00:00:00Z", "Jan 2 01:00 CET 2-50 []")

	const beforeTheJump = "2027-03-27T12:00:00Z"
	expectChanges(t, berlin(`cron: "0 22 * * *", until: "30 2 * * *"`), beforeTheJump, "Mar 27 22:00 CET 0-0 [a]", "Mar 28 03:00 CEST 2-50 []")
	expectChanges(t, berlin(`cron: "30 2 * * *", until: "0 4 * * *"`), beforeTheJump, "Mar 28 03:00 CEST 0-0 [a]", "Mar 28 04:00 CEST 2-50 []")
	expectChanges(t, berlin(`cron: "0 2 * * *", until: "0 3 * * *"`), beforeTheJump, "Mar 29 02:00 CEST 0-0 [a]")
	expectChanges(t, berlin(`cron: "0 2,3 * * *", until: "30 * * * *"`), beforeTheJump, "Mar 28 03:00 CEST 0-0 [a]", "Mar 28 03:30 CEST 2-50 []")
}

func TestAnEntryDoesNotStartOnAnException(t *testing.T) {
	// The dates are the zone's, where 07:00 is on the day before in UTC.
	expectChanges(t, calendarOf(t, "Asia/Tokyo", `name: a, cron: "0 7 * * *", for: 20h, except: [2027-12-25, "2027-12-26"], minReplicas: 9`), "2027-12-24T00:00:00Z",
		"Dec 25 03:00 JST 2-50 []", "Dec 27 07:00 JST 9-50 [a]")
	expectChanges(t, calendarOf(t, "UTC", `name: a, cron: "0 19 * * *", until: "0 7 * * *", except: [2027-12-25], maxReplicas: 0`), "2027-12-24T20:00:00Z",
		"Dec 25 07:00 UTC 2-50 []", "Dec 26 19:00 UTC 0-0 [a]")
}

func TestTheDaysOfACron(t *testing.T) {
	for days, want := range map[string]string{
		"* * 7": "Jan 30, Feb 6", "* * 7-7": "Jan 30, Feb 6", "* * sun-sun": "Jan 30, Feb 6", "* * 1,7": "Jan 30, Jan 31, Feb 6",
		"* * 6-7": "Jan 29, Jan 30, Feb 5", "* * SAT-SUN": "Jan 29, Jan 30, Feb 5", "* * 7-1": "Jan 30, Jan 31, Feb 6",
		"* * 1-7/3": "Jan 30, Jan 31, Feb 3, Feb 6", "* * 2-7/2": "Jan 29, Feb 1, Feb 3, Feb 5", "* * 1/2": "Jan 31, Feb 2, Feb 4, Feb 7",
		"L * *": "Jan 31, Feb 29, Mar 31, Apr 30", "l 2 ?": "Feb 29, Feb 28", "29,L * *": "Jan 29, Jan 31, Feb 29, Mar 29, Mar 31",
		"L jul *": "Jul 31", "L 2 1": "Feb 7, Feb 14, Feb 21, Feb 28, Feb 29",
	} {
		times, err := parseCron("cron", "0 12 "+days)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for match := at(t, "2028-01-29T00:00:00Z"); len(got) <= strings.Count(want, ","); {
			match = times.next(match)
			got = append(got, match.Format("Jan 2"))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %q, want %s", days, got, want)
		}
	}
}

func TestRareDates(t *testing.T) {
	expectChanges(t, calendarOf(t, "Europe/Berlin", `name: leap, cron: "0 0 29 2 *", for: 1d, minReplicas: 9`), "2040-03-01T00:00:00Z",
		"Feb 29 00:00 CET 9-50 [leap]")
	expectChanges(t, calendarOf(t, "Europe/Berlin", `name: eve, cron: "0 18 * * *", for: 8h, minReplicas: 9`), "2040-12-31T12:00:00Z",
		"Dec 31 18:00 CET 9-50 [eve]", "Jan 1 02:00 CET 2-50 []")
	expectChanges(t, calendarOf(t, "UTC", `name: once, from: 2027-01-01T00:00:00Z, for: 1h, minReplicas: 9`), "2027-01-01T00:59:59Z",
		"Jan 1 01:00 UTC 2-50 []", "none")
}

func TestOccurrencesThatOverlapAreOne(t *testing.T) {
	expectChanges(t, calendarOf(t, "UTC", `name: a, cron: "* 9-17 * * *", for: 90s, minReplicas: 9`), "2027-01-01T00:00:00Z",
		"Jan 1 09:00 UTC 9-50 [a]", "Jan 1 18:00 UTC 2-50 []")

	always, now := calendarOf(t, "Europe/Berlin", `name: a, cron: "* * * * *", for: 366d, minReplicas: 9`), at(t, "2027-01-01T00:00:30Z")
	if bounds, edge := always.At(twoToFifty, now); bounds.Min != 9 || !edge.Equal(at(t, "2028-01-02T00:00:00Z")) {
		t.Errorf("got %+v until %s, want the end of the latest occurrence", bounds, edge)
	}
	if change, found := calendarOf(t, "UTC", `name: a, cron: "* * * * *", for: 1m, minReplicas: 9`).NextChange(twoToFifty, now); found || !change.At.After(now) {
		t.Errorf("an entry that never ends: got %+v and %t", change, found)
	}
}

// TestAgainstAClockOnTheWall reads the zone's clock every minute, in zones that change it by half an hour, at midnight or by a day.
func TestAgainstAClockOnTheWall(t *testing.T) {
	changes := [][2]string{
		{"Europe/Berlin", "2027-03-28"}, {"Europe/Berlin", "2027-10-31"}, {"Australia/Lord_Howe", "2027-04-03"}, {"Australia/Lord_Howe", "2027-10-02"},
		{"America/Havana", "2027-03-14"}, {"America/Havana", "2027-11-07"}, {"Pacific/Apia", "2011-12-30"}, {"Asia/Kathmandu", "2027-01-01"},
	}
	rapid.Check(t, func(t *rapid.T) {
		change := rapid.SampledFrom(changes).Draw(t, "change")
		minute, hour := 15*rapid.IntRange(0, 3).Draw(t, "quarter"), rapid.SampledFrom([]int{0, 1, 2, 3, 23}).Draw(t, "hour")
		length := time.Duration(rapid.IntRange(1, 26*60).Draw(t, "minutes")) * time.Minute
		end, endHour := fmt.Sprint("for: ", length), -1
		if rapid.Bool().Draw(t, "until") {
			length, endHour = MaxFor, rapid.SampledFrom([]int{0, 1, 2, 3, 23}).Draw(t, "until hour")
			end = fmt.Sprintf(`until: "30 %d * * *"`, endHour)
		}
		c := calendarOf(t, change[0], fmt.Sprintf(`name: a, cron: "%d %d * * *", %s, minReplicas: 9`, minute, hour, end))
		day, _ := time.Parse(time.DateOnly, change[1])

		var ends, edge time.Time
		var held Bounds
		shown := func(t time.Time) time.Time { return t.Add(offset(t.In(c.Zone))) }
		for now := day.Add(-72 * time.Hour); now.Before(day.Add(48 * time.Hour)); now = now.Add(time.Minute) {
			passed := shown(now.Add(-time.Minute))
			if passed.After(shown(now)) {
				passed = shown(now).Add(-time.Minute)
			}
			for clock := passed.Add(time.Minute); !clock.After(shown(now)); clock = clock.Add(time.Minute) {
				if clock.Hour() == endHour && clock.Minute() == 30 {
					ends = now
				}
				if clock.Hour() == hour && clock.Minute() == minute {
					ends = now.Add(length)
				}
			}
			if !now.Before(edge) || now.Minute() == 7 {
				held, edge = c.At(twoToFifty, now)
			}
			if active := held.Min == 9; now.After(day.Add(-24*time.Hour)) && active != now.Before(ends) {
				t.Fatalf("at %s, active is %t", now.In(c.Zone), active)
			}
		}
	})
}

func BenchmarkEveryMinuteForAYear(b *testing.B) {
	c, now := calendarOf(b, "Europe/Berlin", `name: a, cron: "* * * * *", for: 366d, minReplicas: 9`), time.Now()
	for b.Loop() {
		c.At(twoToFifty, now)
	}
}

func BenchmarkEveryNightUntilTheMorning(b *testing.B) {
	c, now := calendarOf(b, "Europe/Berlin", `name: a, cron: "0 19 * * 1-5", until: "0 7 * * 1-5", maxReplicas: 0`), time.Now()
	for b.Loop() {
		c.At(twoToFifty, now)
	}
}

func TestAMomentThatIsMovedAgreesWithANewOne(t *testing.T) {
	c := calendarOf(t, "Europe/Berlin",
		"name: often, cron: '*/20 * * * *', for: 7m, minReplicas: 3",
		"name: overlapping, cron: '0,30 2 * * *', for: 50m, minReplicas: 9",
		"name: once, from: 2027-10-31T03:00:00Z, for: 1h, maxReplicas: 90")
	began := at(t, "2027-10-30T22:00:00Z")
	rapid.Check(t, func(t *rapid.T) {
		m := c.MomentAt(began)
		for _, minutes := range rapid.SliceOf(rapid.IntRange(0, 480)).Draw(t, "minutes") {
			now := began.Add(time.Duration(minutes) * time.Minute)
			want, _ := c.At(twoToFifty, now)
			if m.Covers(now) && m.Bounds(twoToFifty) != want {
				t.Fatalf("the moment covers %s with %+v, want %+v", now, m.Bounds(twoToFifty), want)
			}
			m = m.MovedTo(now)
			if got := m.Bounds(twoToFifty); got != want || !m.Covers(now) {
				t.Fatalf("at %s: got %+v until %s, want %+v", now, got, m.Edge(), want)
			}
		}
	})
}
