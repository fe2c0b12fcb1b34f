package load

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

// minutes takes a minute and a value in turn.
func minutes(name string, numbers ...float64) *Series {
	s := &Series{Name: name}
	for i := 0; i < len(numbers); i += 2 {
		s.Points = append(s.Points, Point{time.Unix(int64(numbers[i])*60, 0), numbers[i+1]})
	}
	return s
}

func TestFromSeries(t *testing.T) {
	held, idle := minutes("a", 0, 1, 1, 2, 5, 3), minutes("a", 0, 1, 3, 1)
	held.Holds, idle.MayBeIdle = 2*time.Minute, true
	for want, all := range map[string][]*Series{
		"00:07 a: 1000 - 250":                   {minutes("a", 7, 1, 9, 0.25)},
		"00:01 a: 1000 - - - 0 (at 5 points)":   {minutes("a", 0, math.NaN(), 1, 1, 2, math.Inf(1), 3, -1, 4, 1e16, 5, 0, 6, math.NaN())},
		"00:00 a: 1000 2000 2000 - - 3000":      {held},
		"00:00 a: 1000 0 - 1000 b: - 0 - -":     {idle, minutes("b", 1, 0)},
		"00:00 mb/cpu: 1000 1000":               {minutes("mb/cpu", 0, 1, 1, 1)},
		"b has no value that could be a demand": {minutes("a", 0, 1, 1, 1), minutes("b", 0, math.NaN())},
		"a load needs at least two":             {minutes("a", 0, 1)},
		"limit of 1,000,000 rows":               {minutes("a", 0, 1, 1e9, 1)},
	} {
		l, err := FromSeries(time.Minute, all)
		if err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("want %q, got %v", want, err)
			}
			continue
		}
		got, err := columnsOf(l)
		got = l.Start.Format("15:04") + got
		for _, warning := range l.Warnings {
			got += fmt.Sprintf(" (%s)", warning[strings.Index(warning, "at "):strings.LastIndex(warning, ",")])
		}
		if got != want {
			t.Errorf("want %q, got %q and %v", want, got, err)
		}
	}
}
