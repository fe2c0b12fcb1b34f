package simulate

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestSchedulesFollowTheLoadsDates(t *testing.T) {
	scheduled := strings.Replace(hpa("", cpu), "{name: web},", `{name: web, annotations: {kube-hpa.io/time-zone: Europe/Berlin,
  kube-hpa.io/schedules: '[{name: office, cron: "30 7 * * 1", for: 601s, minReplicas: 10}]'}},`, 1) + deployment
	const offsets, office = "time,cpu\n0s,1\n1h,1\n", "30m0s 2>10, 40m1s 10>2"
	for name, c := range map[string]struct{ load, flags, want, note string }{
		"dates":              {load: "time,cpu\n2027-01-04T06:00:00Z,1\n2027-01-04T07:00:00Z,1\n", want: office},
		"offsets":            {load: offsets, note: "take it to begin on Thursday, 1970-01-01T00:00:00Z; say when it begins with --start"},
		"offsets, and start": {load: offsets, flags: "--start=2027-07-05T07:00:00+02:00", want: office},
	} {
		r, err := simulate(t, scheduled, c.load, strings.Fields(c.flags)...)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for _, rescale := range r.Runs[0].Rescales {
			got = append(got, fmt.Sprintf("%s %d>%d", rescale.Time.Sub(r.Start).Round(time.Second), rescale.From, rescale.To))
		}
		notes := strings.Join(r.Runs[0].Notes, "")
		if strings.Join(got, ", ") != c.want || !strings.HasSuffix(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: got %q with the notes %q", name, got, notes)
		}
	}
}

func TestAParkedWeekendEndsByTheClock(t *testing.T) {
	parked := strings.Replace(hpa("", cpu), "{name: web},", `{name: web, annotations: {kube-hpa.io/time-zone: Europe/Berlin,
  kube-hpa.io/schedules: '[{name: weekend, cron: "0 19 * * 5", until: "0 7 * * 1", except: [2027-04-02], maxReplicas: 0}]'}},`, 1) + deployment
	r, err := simulate(t, parked, "time,cpu\n2027-03-26T12:00:00Z,0.1\n2027-04-04T12:00:00Z,0.1\n", "--replicas=1")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, rescale := range r.Runs[0].Rescales {
		got = append(got, fmt.Sprintf("%s %d>%d", rescale.Time.UTC().Format("Jan 2 15:04"), rescale.From, rescale.To))
	}
	if want := "Mar 26 18:00 1>0, Mar 29 05:00 0>1"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
