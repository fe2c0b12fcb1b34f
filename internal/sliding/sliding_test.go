package sliding

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(1000)
	m.Run()
}

func TestAgreesWithAScan(t *testing.T) {
	const keep = 20
	rapid.Check(t, func(t *rapid.T) {
		var highest Max
		var lowest Min
		var all []entry
		var now time.Duration
		for _, value := range rapid.SliceOfN(rapid.Int32Range(0, 9), 1, 40).Draw(t, "values") {
			now += time.Duration(rapid.IntRange(0, 8).Draw(t, "gap"))
			highest.Add(now, value, keep)
			lowest.Add(now, value, keep)
			all = append(all, entry{now, value})
		}
		after, level := now-time.Duration(rapid.IntRange(0, keep).Draw(t, "window")), rapid.Int32Range(0, 9).Draw(t, "level")
		var inWindow []int32
		var lastHigh, lastLow *time.Duration
		for _, e := range all {
			if e.at > after {
				inWindow = append(inWindow, e.value)
			}
			if e.at > now-keep && e.value >= level {
				lastHigh = &e.at
			}
			if e.at > now-keep && e.value <= level {
				lastLow = &e.at
			}
		}
		if got, found := highest.After(after); found != (inWindow != nil) || found && got != slices.Max(inWindow) {
			t.Errorf("the maximum of %v is %d, found %t", inWindow, got, found)
		}
		if got, found := lowest.After(after); found != (inWindow != nil) || found && got != slices.Min(inWindow) {
			t.Errorf("the minimum of %v is %d, found %t", inWindow, got, found)
		}
		if got, found := highest.LastReached(level); found != (lastHigh != nil) || found && got != *lastHigh {
			t.Errorf("%v was last at %d or more at %d, found %t", all, level, got, found)
		}
		if got, found := lowest.LastReached(level); found != (lastLow != nil) || found && got != *lastLow {
			t.Errorf("%v was last at %d or less at %d, found %t", all, level, got, found)
		}
	})
}

func TestAnEarlierTimeCountsAsTheLatest(t *testing.T) {
	var m Max
	m.Add(10*time.Second, 5, time.Hour)
	m.Add(9*time.Second, 7, time.Hour)
	if got, _ := m.After(9 * time.Second); got != 7 {
		t.Errorf("the maximum is %d, want 7", got)
	}
}

func TestMemoryIsGivenBackAfterALongFall(t *testing.T) {
	var m Max
	for i := range int32(3600) {
		m.Add(time.Duration(i)*time.Second, 3600-i, time.Hour)
	}
	if m.Add(time.Hour, 3600, time.Hour); cap(m.queue) > 4 {
		t.Errorf("one value takes the room of %d", cap(m.queue))
	}
}

// BenchmarkMax adds a value each second and asks for the last five minutes of an hour.
func BenchmarkMax(b *testing.B) {
	for name, value := range map[string]func(int32) int32{
		"steady":  func(int32) int32 { return 10 },
		"noisy":   func(i int32) int32 { return 10 + i*7%5 },
		"falling": func(i int32) int32 { return -i },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var m Max
			for i := int32(0); b.Loop(); i++ {
				now := time.Duration(i) * time.Second
				m.Add(now, value(i), time.Hour)
				m.After(now - 5*time.Minute)
			}
			b.ReportMetric(float64(len(m.queue)), "entries")
		})
	}
}
