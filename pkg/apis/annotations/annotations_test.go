package annotations_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

// The keys are spelled out, so that a change to the constants fails the tests.
const (
	strategy  = "kube-hpa.io/selection-strategy"
	period    = "kube-hpa.io/sync-period-seconds"
	paused    = "kube-hpa.io/paused"
	replicas  = "kube-hpa.io/fallback-replicas"
	after     = "kube-hpa.io/fallback-after-seconds"
	schedules = "kube-hpa.io/schedules"
	zone      = "kube-hpa.io/time-zone"
	warmUp    = "kube-hpa.io/warm-up-seconds"
	ahead     = "kube-hpa.io/look-ahead-seconds"
)

type (
	given  = map[string]string
	values = annotations.Values
)

var (
	evening = time.Date(2030, time.January, 31, 18, 0, 0, 0, time.UTC)
	forever = values{Pause: annotations.Pause{Requested: true}}
	tonight = values{Pause: annotations.Pause{Requested: true, Until: evening}}
)

func fallback(replicas int32, after time.Duration) values {
	return values{Fallback: annotations.Fallback{Replicas: replicas, After: after}}
}

func TestParse(t *testing.T) {
	for _, tc := range []struct {
		given given
		want  values
		bad   []string
	}{
		{given: nil},
		{given: given{"kube-hpa.io/pause": "true"}},
		{given: given{strategy: "OwnerReferences"}, want: values{SelectionStrategy: hpav2.OwnerReferences}},
		{given: given{strategy: " labelselector\n"}, want: values{SelectionStrategy: hpav2.LabelSelector}},
		{given: given{strategy: "OwnerReference"}, bad: []string{strategy}},
		{given: given{period: "1"}, want: values{SyncPeriodSeconds: 1}},
		{given: given{period: " 3600 "}, want: values{SyncPeriodSeconds: 3600}},
		{given: given{period: "0"}, bad: []string{period}},
		{given: given{period: "3601"}, bad: []string{period}},
		{given: given{period: "30s"}, bad: []string{period}},
		{given: given{period: "4294967326"}, bad: []string{period}},
		{given: given{paused: "True"}, want: forever},
		{given: given{paused: " FALSE "}},
		{given: given{paused: "2030-01-31T18:00:00Z"}, want: tonight},
		{given: given{paused: "2030-01-31t18:00:00z"}, want: tonight},
		{given: given{paused: "2030-01-31 20:00:00+02:00"}, want: tonight},
		{given: given{paused: "0001-01-01T00:00:00Z"}},
		{given: given{paused: "2030-01-31T18:00:00"}, want: forever, bad: []string{paused}},
		{given: given{paused: "no"}, want: forever, bad: []string{paused}},
		{given: given{paused: ""}, want: forever, bad: []string{paused}},
		{given: given{replicas: "6"}, want: fallback(6, 3*time.Minute)},
		{given: given{replicas: "1", after: "0"}, want: fallback(1, 0)},
		{given: given{replicas: "6", after: "3600"}, want: fallback(6, time.Hour)},
		{given: given{replicas: "6", after: "3601"}, want: fallback(6, 3*time.Minute), bad: []string{after}},
		{given: given{after: "60"}},
		{given: given{replicas: "0", after: "-1"}, bad: []string{replicas, after}},
		{given: given{warmUp: "180", ahead: "3600"}, want: values{WarmUp: 3 * time.Minute, LookAhead: time.Hour}},
		{given: given{warmUp: "0", ahead: "0"}, bad: []string{ahead}},
		{given: given{warmUp: "3m", ahead: "3601"}, bad: []string{warmUp, ahead}},
		{given: given{schedules: "[]", zone: " utc "}, want: values{TimeZone: time.UTC}},
		{given: given{schedules: "office", zone: "Berlin"}, bad: []string{schedules, zone}},
		{given: given{schedules: "[{name: a, cron: '@daily', for: 1h, minReplicas: 2}]", zone: "Local"}, bad: []string{zone}},
	} {
		got, problems := annotations.Parse(tc.given)
		if !reflect.DeepEqual(got, tc.want) {
			t.Errorf("%q: got %+v, want %+v", tc.given, got, tc.want)
		}
		var bad []string
		for _, p := range problems {
			bad = append(bad, p.Key)
		}
		if diff := cmp.Diff(tc.bad, bad); diff != "" {
			t.Errorf("%q: the keys with a problem (-want +got):\n%s", tc.given, diff)
		}
	}
}

func TestProblemIsOneShortLineThatShowsTheCause(t *testing.T) {
	for value, want := range map[string]string{
		"30s":                     `"30s"`,
		"30\u200b":                `"30\u200b"`,
		"\x1b[2J\n30":             `"\x1b[2J\n30"`,
		strings.Repeat("9", 1000): `"` + strings.Repeat("9", 61) + `..."`,
	} {
		_, problems := annotations.Parse(given{period: value})
		want = "annotation " + period + " must be a whole number from 1 to 3600, in digits only, not " + want
		if got := problems[0].String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPausedAt(t *testing.T) {
	before := evening.Add(-time.Nanosecond)
	got := []bool{values{}.PausedAt(before), forever.PausedAt(evening), tonight.PausedAt(before), tonight.PausedAt(evening)}
	if diff := cmp.Diff([]bool{false, true, true, false}, got); diff != "" {
		t.Errorf("no pause, one without an end, just before the end and at the end (-want +got):\n%s", diff)
	}
}

func TestUnknownKeys(t *testing.T) {
	got := annotations.UnknownKeys(given{paused: "", "kube-hpa.io/pause": "", "Kube-HPA.io/paused": "", "example.com/paused": ""})
	if diff := cmp.Diff([]string{"Kube-HPA.io/paused", "kube-hpa.io/pause"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
