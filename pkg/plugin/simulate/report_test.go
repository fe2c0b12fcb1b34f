package simulate

import (
	"fmt"
	"strings"
	"testing"
)

func TestOverloadIsMeasuredAgainstOneLine(t *testing.T) {
	// A pod requests one core. The demand steps from 1.6 to 3 cores at 1m, and new pods are ready 40 s later.
	const load = "time,cpu,queue\n0s,1.6,20\n1m,3,20\n5m,3,20\n"
	low := hpa("minReplicas: 4", cpu) + deployment
	high := hpa("", strings.Replace(cpu, "50", "150", 1))
	inCores := hpa("", "{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 800m}}}")
	and := func(other string) string { return "\n---\n" + other }
	for name, c := range map[string]struct{ manifest, flags, want string }{
		"a higher target is on target more, but serves worse": {low + and(high), "", "0 overloaded, 80 over; 240 overloaded, 0 over"},
		"the flag moves the line for all":                     {low + and(high), "--capacity=cpu=1.5", "0 overloaded, 80 over; 0 overloaded, 0 over"},
		"the request counts for any type of target":           {inCores + deployment, "", "40 overloaded, 40 over"},
		"so does one from a flag":                             {inCores, "--replicas=2 --requests=cpu=500m", "300 overloaded, 40 over"},
		"without a request there is no line":                  {inCores, "--replicas=2", "unknown, 40 over"},
		"another metric needs the flag":                       {hpa("", queue) + deployment, "--capacity=Queue=9", "300 overloaded, 0 over"},
		"an HPA is judged on a metric that it ignores":        {hpa("", queue) + deployment + and(inCores), "", "240 overloaded, 0 over; 40 overloaded, 40 over"},
	} {
		r, err := simulate(t, c.manifest, load, append(strings.Fields(c.flags), "--startup=40s")...)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for _, run := range r.Runs {
			overloaded := "unknown"
			if run.SecondsOverloaded != nil {
				overloaded = fmt.Sprint(*run.SecondsOverloaded, " overloaded")
			}
			got = append(got, fmt.Sprintf("%s, %v over", overloaded, run.SecondsOverTarget))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: want %s, got %q", name, c.want, got)
		}
	}
}

func TestEveryOutputSaysHowTheLoadWasRead(t *testing.T) {
	load := write(t, "load.csv", "time,usage (mCPU)\n2026-05-04 09:00,500\n2026-05-04 09:05,1250\n2026-05-04 09:10,0\n2026-05-04 10:00,0\n")
	const want = `Read the load as 1h from 2026-05-04T09:00:00Z, with a step of 5m (at most 50m); "usage (mCPU)" in millicores, with a peak of 1.25 cores.` + "\n"
	for _, output := range [][]string{nil, {"-o=json"}, {"-o=yaml"}} {
		stdout, stderr, err := executeWithNotes(t, hpa("", cpu)+deployment, append(output, "-f=-", "--load", load)...)
		where := stderr
		if output == nil {
			where = stdout
		}
		if err != nil || !strings.Contains(where, want) {
			t.Errorf("%v: got %v, %q and %q", output, err, stdout, stderr)
		}
	}
}

func TestDoubtsAboutALoadAreNoted(t *testing.T) {
	var values []string
	for i := range 12 {
		values = append(values, fmt.Sprintf(`[%d, "%d"]`, 60*i, i))
	}
	load := `{"warnings": ["one store\u001b is down"], "data": {"resultType": "matrix", "result": [{"metric": {}, "values": [` + strings.Join(values, ",") + `]}]}}`
	_, notes, err := executeWithNotes(t, hpa("", cpu)+deployment, "-f=-", "--load", write(t, "load.json", load))
	if err != nil || !strings.Contains(notes, "Prometheus warned: one store") || !strings.Contains(notes, "export its rate()") || strings.Contains(notes, "\x1b") {
		t.Errorf("got %v and %q", err, notes)
	}
}

func TestTimesWithoutAZoneAreInThatOfTheHPA(t *testing.T) {
	inTokyo := strings.Replace(hpa("", cpu), "{name: web}", "{name: web, annotations: {kube-hpa.io/time-zone: Asia/Tokyo}}", 1)
	for rows, want := range map[string]string{
		"2026-05-04 09:00,1\n2026-05-04 10:00,1":         "from 2026-05-04T00:00:00Z (its times have no zone, so they are in the HPA's, Asia/Tokyo),",
		"2026-05-04T09:00:00Z,1\n2026-05-04T10:00:00Z,1": "from 2026-05-04T09:00:00Z,",
	} {
		stdout, _, err := executeWithNotes(t, inTokyo+deployment, "-f=-", "--load", write(t, "load.csv", "Time,cpu\n"+rows))
		if err != nil || !strings.Contains(stdout, want) {
			t.Errorf("want %q, got %v and %q", want, err, stdout)
		}
	}
}

func TestAnAverageForEachPodIsNoLoad(t *testing.T) {
	for name, refused := range map[string]bool{
		"cpu per pod": true, "avg_pod_cpu": true, "Average CPU of the pods": true, "cpuPerReplica": true, "avg(rate(usage[1m]))": true,
		"cpu (5m average)": false, "sum(avg_over_time(pod_cpu[5m]))": false, "CPU of all pods": false,
	} {
		_, _, err := executeWithNotes(t, hpa("", cpu)+deployment, "-f=-", "--load", write(t, "load.csv", "time,"+name+"\n0s,1\n5m,2\n"))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "an average for each pod") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
