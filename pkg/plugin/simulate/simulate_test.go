package simulate

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	// Informers report errors through handlers that sleep by a clock which all bubbles share.
	utilruntime.ErrorHandlers = nil
	seeded.Checks(150)
	m.Run()
}

const (
	cpu   = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}"
	queue = "{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 10}}}"
	// One pod is on target at half a core.
	deployment = `
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, template: {spec: {containers: [
  {name: app, resources: {requests: {cpu: 800m}}}, {name: proxy, resources: {limits: {cpu: 200m}}}]}}}}`
	rollout = `
---
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, spec: {replicas: 4, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`
	step = "time,cpu\n0s,1\n1m,2\n10m,2\n"
)

var (
	smaller        = strings.Replace(deployment, "800m", "300m", 1)
	withoutRequest = strings.Replace(deployment, "cpu: 800m", "", 1)
)

func limitRange(cpu string) string {
	return "\n---\n{apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{type: Container, defaultRequest: {cpu: " + cpu + "}}]}}"
}

func hpa(spec string, metrics ...string) string {
	return fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20000, metrics: [%s], %s}}`, strings.Join(metrics, ", "), spec)
}

func write(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func execute(t testing.TB, stdin string, args ...string) (string, error) {
	out, _, err := executeWithNotes(t, stdin, args...)
	return out, err
}

func executeWithNotes(t testing.TB, stdin string, args ...string) (stdout, stderr string, err error) {
	var out, notes bytes.Buffer
	cmd := NewCommand(genericclioptions.NewConfigFlags(false))
	cmd.SilenceUsage = true
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), notes.String(), err
}

// simulate has samples with no delay, unless a flag gives one.
func simulate(t testing.TB, manifest, load string, flags ...string) (r report, err error) {
	out, err := execute(t, manifest, append([]string{"-f", "-", "--load", write(t, "load.csv", load), "-o", "json", "--metric-delay=0s"}, flags...)...)
	if err == nil {
		err = json.Unmarshal([]byte(out), &r)
	}
	return r, err
}

func TestRescales(t *testing.T) {
	container := "{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 50}}}"
	for name, c := range map[string]struct{ manifest, load, flags, want string }{
		"the workload gives requests and the first count": {hpa("", cpu) + deployment, step, "", "1m0s 2>4"},
		"flags replace both":                              {hpa("", cpu) + deployment, step, "--requests=cpu=500m --replicas=4", "1m0s 4>8"},
		"a container has its own request":                 {hpa("", container) + deployment, step, "--replicas=3", "1m0s 3>5"},
		"v1": {"{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 9}}" +
			deployment, step, "", "1m0s 2>3"},
		"one column matches whatever its name": {hpa("", cpu) + deployment, "time,usage\n0,1\n60,2\n", "", "1m0s 2>4"},
		"names match in any case, and a flag maps the rest": {
			hpa("", cpu, queue) + deployment, "time,note,CPU,jobs\n0,calm,1,0\n60,,1,30\n", "--column=Queue=jobs", "1m0s 2>3"},
		"a unit in the name does not hide the metric": {
			hpa("", cpu, queue) + deployment, "time,CPU (millicores),queue\n0,1000,0\n60,2000,0\n", "", "1m0s 2>4"},
		"a column of text is no candidate":   {hpa("", cpu) + deployment, "Series,Time,Value\nweb,0,1\nweb,60,2\n", "", "1m0s 2>4"},
		"the last of two workloads counts":   {hpa("", cpu) + deployment + smaller, step, "--replicas=4", "1m0s 4>8"},
		"a LimitRange gives requests":        {hpa("", cpu) + withoutRequest + limitRange("800m"), step, "", "1m0s 2>4"},
		"the last of two LimitRanges counts": {hpa("", cpu) + withoutRequest + limitRange("800m") + limitRange("300m"), step, "--replicas=4", "1m0s 4>8"},
		"a Rollout takes its template from a Deployment": {
			strings.Replace(hpa("", cpu), "apps/v1, kind: Deployment", "argoproj.io/v1alpha1, kind: Rollout", 1) + rollout + smaller, step, "", "1m0s 4>8"},
		"the window holds a scale-down":      {hpa("", cpu) + deployment, "time,cpu\n0,1\n1m,0.5\n10m,0.5\n", "", "5m45s 2>1"},
		"so does the manager's":              {hpa("", cpu) + deployment, "time,cpu\n0,1\n1m,0.5\n10m,0.5\n", "--downscale-stabilization=1m", "1m45s 2>1"},
		"an HPA has a period":                {hpa("behavior: {syncPeriodSeconds: 7}", cpu) + deployment, step, "", "1m3s 2>4"},
		"a failed metric holds the count":    {hpa("", cpu) + deployment, "time,cpu\n0,1\n1m,\n20m,\n", "", ""},
		"zero is left when the load returns": {hpa("minReplicas: 0", queue), "time,queue\n0,0\n1m,25\n", "--replicas=0", "1m0s 0>3"},
		"but not if someone else set it":     {hpa("", queue), "time,queue\n0,0\n1m,25\n", "--replicas=0", ""},
	} {
		r, err := simulate(t, c.manifest, c.load, strings.Fields(c.flags)...)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var got []string
		for _, rescale := range r.Runs[0].Rescales {
			got = append(got, fmt.Sprintf("%s %d>%d", rescale.Time.Sub(r.Start), rescale.From, rescale.To))
		}
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%s: want %q, got %q", name, c.want, got)
		}
	}
}

func TestSummary(t *testing.T) {
	// The demand doubles at 50 s, the sync at 60 s adds two pods, and they are ready at 100 s. The last 2 minutes are 5% over.
	r, err := simulate(t, hpa("", cpu)+deployment, "time,cpu\n0s,1\n50s,2\n8m,2.1\n10m,0\n", "--startup=40s")
	if err != nil {
		t.Fatal(err)
	}
	run := r.Runs[0]
	got := []float64{run.SecondsOverTarget, run.SecondsFarOverTarget, math.Round(run.ReplicaHours * 60), float64(run.PeakReplicas), float64(len(run.Rescales))}
	if diff := cmp.Diff([]float64{50 + 120, 50, 2*1 + 4*9, 4, 1}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMemoryGetsANote(t *testing.T) {
	r, err := simulate(t, hpa("", cpu, strings.Replace(cpu, "cpu", "memory", 1)), "time,cpu,memory\n0s,1,1Gi\n1m,1,1Gi\n", "--requests=cpu=1,memory=1Gi")
	if err != nil || len(r.Runs[0].Notes) != 1 || !strings.Contains(r.Runs[0].Notes[0], "share the total of memory") {
		t.Errorf("got %+v and %v", r.Runs, err)
	}
}

func TestVariantsUseTheirOwnWorkloads(t *testing.T) {
	for first, second := range map[string]string{deployment: smaller, withoutRequest + limitRange("800m"): withoutRequest + limitRange("300m")} {
		r, err := simulate(t, hpa("", cpu)+first, step, "-f", write(t, "smaller.yaml", hpa("", cpu)+second))
		if err != nil || len(r.Runs) != 2 || r.Runs[0].PeakReplicas != 4 || r.Runs[1].PeakReplicas != 8 {
			t.Errorf("want peaks of 4 and 8, got %+v and %v", r.Runs, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	web := hpa("", cpu) + deployment
	series := `{"metric": {"image": "` + strings.Repeat("long", 25) + `", "pod": "web-%d"}, "values": [[0, "1"], [60, "1"]]}`
	perPod := "[" + fmt.Sprintf(series, 1) + "," + fmt.Sprintf(series, 2) + "]"
	otherQueue := strings.Replace(queue, "name: queue", "name: queue, selector: {matchLabels: {a: b}}", 1)
	for want, c := range map[string]struct{ manifest, load, flags string }{
		"no file has Deployment/web":                    {hpa("", cpu), step, ""},
		"missing request for cpu in container proxy":    {strings.Replace(web, "limits: {cpu: 200m}", "", 1), step, ""},
		"must be a quantity above zero":                 {web, step, "--requests=cpu=0"},
		`no metric measures "cpus"`:                     {web, step, "--requests=cpus=1"},
		`--capacity: cpu must be a quantity above zero`: {web, step, "--capacity=cpu=-1"},
		`--capacity: no metric measures "queue"`:        {web, step, "--capacity=queue=5"},
		`sum() around the query. Or choose one with --column cpu=COLUMN, from 1 "...pod=\"web-1\"}", 2 "...pod=\"web-2\"}"`: {web, perPod, ""},
		"has an HPA inside it":                   {web + "\n---\n{apiVersion: v1, kind: Template, objects: [" + hpa("", cpu) + "]}", step, ""},
		"was removed in Kubernetes 1.26":         {strings.Replace(web, "/v2", "/v2beta2", 1), step, ""},
		"no HorizontalPodAutoscaler":             {deployment, step, ""},
		`no HPA named "api"`:                     {web, step, "api"},
		"there are 9 HPAs":                       {strings.Repeat(web+"\n---\n", 9), step, ""},
		`--column cpu=COLUMN, from 1 "a", 2 "b"`: {web, "time,a,b\n0,1,1\n1,1,1\n", ""},
		"2 columns named for the metric cpu":     {web, "time,cpu,CPU\n0,1,1\n1,1,1\n", ""},
		"metrics 1 and 2 differ":                 {hpa("", queue, otherQueue), "time,queue\n0,1\n1,1\n", ""},
		`no HPA has a metric "usage"`:            {web, step, "--column=usage=cpu"},
		"limit of 1,000,000 syncs":               {web, "time,cpu\n0,1\n52w,1\n", ""},
		"limit of 10,000 pods":                   {web, "time,cpu\n0,1M\n1h,1\n", ""},
		"must end in .png or .svg":               {web, step, "--plot=web.gif"},
		"only one file can be standard input":    {web, step, "--load=-"},
	} {
		if _, err := simulate(t, c.manifest, c.load, strings.Fields(c.flags)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestTheManualShowsWhatTheExampleGives(t *testing.T) {
	t.Chdir("../../../examples/simulate")
	picture := filepath.Join(t.TempDir(), "web.png")
	out, err := execute(t, "", append(strings.Fields("-f web.yaml -f default.yaml -f tuned.yaml --load load.csv --startup 2m --plot"), picture)...)
	manual, errManual := os.ReadFile("../../docs/simulate.md")
	data, errPicture := os.ReadFile(picture)
	if err := errors.Join(err, errManual, errPicture); err != nil {
		t.Fatal(err)
	}
	if summary := out[strings.Index(out, "\nHPA "):strings.Index(out, "\nRead the load ")]; !strings.Contains(string(manual), summary) {
		t.Errorf("docs/simulate.md lacks%s", summary)
	}
	if _, err := png.Decode(bytes.NewReader(data)); err != nil {
		t.Error(err)
	}
}

func TestChartsOfOddLoads(t *testing.T) {
	const name = `<b>&$\x^`
	manifest := hpa("", strings.Replace(queue, "queue", `"<b>&$\\x^\e[2J"`, 1))
	for _, rows := range []string{"0,\n1h,\n", "0,0\n1ms,0\n", "0,1m\n1s,\n2s,1m\n3s,1m\n", "0,1e15\n1s,1\n", "2026-01-01,5\n2026-01-09,5\n"} {
		picture := filepath.Join(t.TempDir(), "odd.SVG")
		out, err := execute(t, manifest, "-f", "-", "--load", write(t, "load.csv", "time,\x1b[2J\n"+rows), "--plot", picture)
		if err != nil || strings.Contains(out, "\x1b") || strings.Contains(out, "NaN") || !strings.Contains(out, name) {
			t.Fatalf("%q: %v\n%s", rows, err, out)
		}
		var svg struct {
			Texts []string `xml:"g>text"`
		}
		data, _ := os.ReadFile(picture)
		if err := xml.Unmarshal(data, &svg); err != nil || !strings.Contains(fmt.Sprint(svg.Texts), name) {
			t.Errorf("%q: want the metric's name as text, got %q and %v", rows, svg.Texts, err)
		}
	}
}
