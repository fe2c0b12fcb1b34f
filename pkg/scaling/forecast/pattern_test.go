package forecast

import (
	"math"
	"testing"
	"time"
)

func TestWhichDaysAreExpectedToRise(t *testing.T) {
	for name, c := range map[string]struct{ came, want string }{
		"every day":     {"##########", "..########"},
		"one incident":  {"...#............", "................"},
		"a coincidence": {"..#.#.......", ".....#......"},
		// On day 14 it could still be a weekly one.
		"a pattern that stops":    {"########..........", "..##########..#..."},
		"and starts again":        {"####......######", "..####++...+####"},
		"weekdays":                {"#####..#####..#####..#", "..#################..#"},
		"and a holiday":           {"#####..##.##..#####..#", "..#################..#"},
		"and then every day":      {"#####..#####..##############", "..#################..#######"},
		"weekends":                {".....##.....##.....##.....##", ".......#...........##.....##"},
		"a new daily one":         {"..............######", "................####"},
		"an incident on two days": {"...##..............", ".....#............."},
		"after a long weekend":    {"#####..#####...##", "..#############+#"},
		"Mondays only":            {"#......#......#......#.", "........#.....#......#."},
		"a controller was down":   {"###???###", "..#######"},
	} {
		came := atNine(func(day int) bool { return c.came[day] == '#' })
		l := func(at time.Duration) float64 {
			if c.came[at/Day] == '?' {
				return math.NaN()
			}
			return came(at)
		}
		if got := readyDays(l, len(c.came), time.Minute); got != c.want {
			t.Errorf("%s:\ncame %s\ngot  %s\nwant %s", name, c.came, got, c.want)
		}
	}
}

// The burst at nine is so sure that the daily pattern stays trusted, whatever it expects at three.
func TestATrustedPatternFollowsARiseThatShrinksOrStops(t *testing.T) {
	const beforeThree = beforeNine + 6*time.Hour
	for name, c := range map[string]struct{ came, want []float64 }{
		"an incident on two days": {
			[]float64{0, 0, 0, 0, 800, 800, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0},
			[]float64{0, 0, 0, 0, 0, 0, 800, 800, 800, 800, 0, 0, 0, 0, 0, 0},
		},
		"a larger incident": {
			[]float64{800, 800, 800, 50000, 800, 800},
			[]float64{0, 0, 800, 800, 800, 800},
		},
		"a drop for good": {
			[]float64{1000, 1000, 1000, 1000, 200, 200, 200, 200, 200, 200},
			[]float64{0, 0, 1000, 1000, 1000, 1000, 1000, 1000, 400, 400},
		},
	} {
		l := func(at time.Duration) float64 {
			if at%Day/time.Hour == 15 {
				return 1000 + c.came[at/Day]
			}
			return nineOClock(at)
		}
		t.Run(name, func(t *testing.T) {
			s, from := &Series{}, time.Duration(0)
			for day, want := range c.want {
				at := time.Duration(day)*Day + beforeThree
				expectRise(t, s.learn(l, from, at, time.Minute, twoMinutes), at, want)
				from = at
			}
		})
	}
}
