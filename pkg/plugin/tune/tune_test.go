package tune

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate"
)

func cpu(percent int) string {
	return fmt.Sprintf("{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: %d}}}", percent)
}

func queue(target string) string {
	return "{type: External, external: {metric: {name: queue}, target: {type: AverageValue, averageValue: " + target + "}}}"
}

const (
	memory = "{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 1.5Gi}}}"
	lag    = "{type: External, external: {metric: {name: lag}, target: {type: Value, value: 100}}}"
)

// hpa takes more of its metadata and of its spec.
func hpa(metadata, spec string, metrics ...string) string {
	if !strings.Contains(spec, "maxReplicas") {
		spec = "maxReplicas: 500, " + spec
	}
	return fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, %s},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, metrics: [%s], %s}}`, metadata, strings.Join(metrics, ", "), spec)
}

// wave is a smooth load in cores, which a default HPA at 91% follows too late.
func wave(at time.Duration) float64 { return 30 + 12*math.Sin(2*math.Pi*at.Hours()/24) }

// bursts doubles the wave for the first ten minutes of every fourth hour.
func bursts(at time.Duration) float64 {
	if at%(4*time.Hour) < 10*time.Minute {
		return 2 * wave(at)
	}
	return wave(at)
}

// loadOf has the cores, and other metrics that follow them or stay low.
func loadOf(length, step time.Duration, cores func(time.Duration) float64) string {
	var rows strings.Builder
	rows.WriteString("time,cpu,queue,memory,lag\n")
	start := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	for at := time.Duration(0); at <= length; at += step {
		fmt.Fprintf(&rows, "%s,%.3f,%.1f,2Gi,0\n", start.Add(at).Format(time.RFC3339), cores(at), 100*cores(at+6*time.Hour))
	}
	return rows.String()
}

var waves = loadOf(2*day, 5*time.Minute, wave)

func execute(t testing.TB, newCommand func(*genericclioptions.ConfigFlags) *cobra.Command, manifest, load string, flags ...string) (stdout, stderr string, err error) {
	path := filepath.Join(t.TempDir(), "load.csv")
	if err := os.WriteFile(path, []byte(load), 0o600); err != nil {
		t.Fatal(err)
	}
	var out, notes bytes.Buffer
	cmd := newCommand(genericclioptions.NewConfigFlags(false))
	cmd.SilenceUsage = true
	cmd.SetArgs(append([]string{"-f=-", "--load", path, "--requests=cpu=1", "--startup=2m"}, flags...))
	cmd.SetIn(strings.NewReader(manifest))
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), notes.String(), err
}

// tune also checks what holds for every result.
func tune(t testing.TB, manifest, load string, flags ...string) *report {
	t.Helper()
	out, _, err := execute(t, NewCommand, manifest, load, append(flags, "-o=json")...)
	if err != nil {
		t.Fatal(err)
	}
	r := &report{}
	if err := json.Unmarshal([]byte(out), r); err != nil {
		t.Fatal(err)
	}
	if r.After.SecondsOverloaded > r.Before.SecondsOverloaded || r.After.ReplicaHours > r.Before.ReplicaHours {
		t.Errorf("the result is worse: %+v before, and %+v after", r.Before, r.After)
	}
	if (len(r.Changed) == 0) == (r.KeptBecause == "") {
		t.Errorf("it changed %q, and kept the HPA because %q", r.Changed, r.KeptBecause)
	}
	return r
}

func (r *report) changes(field string) bool {
	return slices.ContainsFunc(r.Changed, func(path string) bool { return strings.Contains(path, field) })
}

func (r *report) notes(text string) bool { return strings.Contains(strings.Join(r.Notes, "\n"), text) }

func (r *report) field(p ...string) any { return path(p).parentIn(r.HPA.Object)[p[len(p)-1]] }

func TestLessOverloadWithFewChanges(t *testing.T) {
	r := tune(t, hpa("", "", cpu(91)), waves)
	if r.After.SecondsOverloaded > r.Before.SecondsOverloaded/2 || len(r.Changed) > 3 || r.After.Rescales > 6*24 {
		t.Errorf("got %+v before, and %+v after changing %q", r.Before, r.After, r.Changed)
	}
}

// The figures must be those of the printed HPA, which simulate also checks as the API server would.
func TestFiguresAreThoseOfSimulate(t *testing.T) {
	earlier := loadOf(day, 5*time.Minute, wave)
	for _, flag := range []string{"--stock=false", "--stock"} {
		r := tune(t, hpa("", "", cpu(91)), waves, flag)
		tuned, _, err := execute(t, NewCommand, hpa("", "", cpu(91)), waves, flag, "-o=yaml")
		if err != nil || len(r.Changed) == 0 {
			t.Fatalf("%s: got %v and %+v", flag, err, r)
		}
		simulated := func(load string) figures {
			var output struct {
				Runs []struct{ SecondsOverloaded, ReplicaHours float64 }
			}
			out, _, err := execute(t, simulate.NewCommand, tuned, load, flag, "-o=json")
			if err != nil || json.Unmarshal([]byte(out), &output) != nil {
				t.Fatalf("%s: got %v and %s", flag, err, out)
			}
			return figures{SecondsOverloaded: output.Runs[0].SecondsOverloaded, ReplicaHours: output.Runs[0].ReplicaHours}
		}
		whole, first := simulated(waves), simulated(earlier)
		if whole.SecondsOverloaded-first.SecondsOverloaded != r.After.SecondsOverloaded || math.Abs(whole.ReplicaHours-first.ReplicaHours-r.After.ReplicaHours) > 1e-3 {
			t.Errorf("%s: tune reports %+v, but simulate has %+v in all and %+v in the earlier half", flag, r.After, whole, first)
		}
	}
}

func TestSameAnswerOnAnyNumberOfCores(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	load := loadOf(2*day, 5*time.Minute, func(at time.Duration) float64 { return wave(at) * (1 + 0.02*random.Float64()) })
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := tune(t, hpa("", "", cpu(91)), load)
	runtime.GOMAXPROCS(8)
	if diff := cmp.Diff(want, tune(t, hpa("", "", cpu(91)), load), cmp.AllowUnexported(report{})); diff != "" || len(want.Changed) == 0 {
		t.Errorf("it changed %q on one core (-one +eight):\n%s", want.Changed, diff)
	}
}

func TestLaterHalfOnlyTurnsAChoiceDown(t *testing.T) {
	// Today's HPA has room for bursts that double the load. The earlier half has none.
	withLaterBursts := func(share float64) *report {
		return tune(t, hpa("", "", cpu(40)), loadOf(2*day, 5*time.Minute, func(at time.Duration) float64 {
			if at > day {
				return wave(at) + share*(bursts(at)-wave(at))
			}
			return wave(at)
		}), "--least=cost")
	}
	first := withLaterBursts(0)
	if diff := cmp.Diff(first.HPA, withLaterBursts(0.03).HPA); diff != "" || len(first.Changed) == 0 || first.notes("second choice") {
		t.Errorf("it changed %q, and for another later half:\n%s", first.Changed, diff)
	}
	if second := withLaterBursts(0.4); !second.notes("second choice") || second.After.ReplicaHours <= first.After.ReplicaHours {
		t.Errorf("got %+v", second)
	}
	if kept := withLaterBursts(1); !strings.Contains(kept.KeptBecause, "worse on the later half") {
		t.Errorf("got %+v", kept)
	}
}

// withGap makes the CPU fail from one time until another.
func withGap(from, to time.Duration, cores func(time.Duration) float64) func(time.Duration) float64 {
	return func(at time.Duration) float64 {
		if at >= from && at < to {
			return math.NaN()
		}
		return cores(at)
	}
}

func TestEachHalfHasHalfOfTheValues(t *testing.T) {
	for from, split := range map[time.Duration]time.Duration{0: 3 * day, 2 * day: day} {
		r := tune(t, hpa("", "", cpu(40)), loadOf(4*day, 5*time.Minute, withGap(from, from+2*day, wave)), "--least=cost")
		if r.Split.Sub(r.Start) != split || len(r.Changed) == 0 || !r.notes("lacks a value for 2d,") {
			t.Errorf("with a gap from %s, want a split at %s, got %+v", from, split, r)
		}
	}
}

func TestNotesAreOfTheWholeLoad(t *testing.T) {
	const nights = `annotations: {kube-hpa.io/schedules: '[{name: night, cron: "0 22 * * *", for: 4h, minReplicas: 0}]'}`
	r := tune(t, hpa(nights, "", queue("40")), "time,queue\n0s,100\n22h,0\n26h,100\n48h,100\n", "--capacity=queue=50")
	if !r.notes("begin on Thursday, 1970-01-01") || r.notes("someone else") {
		t.Errorf("got %q", r.Notes)
	}
}

// kubectl apply would leave an annotation that kubectl annotate has set, so the cluster would not run what was replayed.
func TestLookingAheadIsNeverTakenOff(t *testing.T) {
	// The cheapest HPA for these steps does not look ahead.
	load := loadOf(6*day, 10*time.Minute, func(at time.Duration) float64 {
		if at%(6*time.Hour) < 2*time.Hour {
			return 20
		}
		return 10
	})
	r := tune(t, hpa(`annotations: {kube-hpa.io/look-ahead-seconds: "3600"}`, "", cpu(40)), load, "--least=cost", "--startup=30m")
	if r.HPA.GetAnnotations()[annotations.LookAheadSeconds] == "" {
		t.Errorf("it changed %q, to %v", r.Changed, r.HPA)
	}
}

func TestLeastCostLeavesHeadroom(t *testing.T) {
	for _, flags := range [][]string{nil, {"--kube-version=1.33"}, {"--capacity=cpu=600m"}} {
		r := tune(t, hpa("", "", cpu(40)), waves, append(flags, "--least=cost")...)
		tuned, err := running(r.HPA)
		if err != nil {
			t.Fatal(err)
		}
		tolerance, capacity := 0.1, 100.0
		if b := tuned.Spec.Behavior; b != nil && b.ScaleUp.Tolerance != nil {
			tolerance = b.ScaleUp.Tolerance.AsApproximateFloat64()
		}
		if slices.Contains(flags, "--capacity=cpu=600m") {
			capacity = 60
		}
		threshold := float64(*tuned.Spec.Metrics[0].Resource.Target.AverageUtilization) * (1 + tolerance)
		if r.After.ReplicaHours > 0.85*r.Before.ReplicaHours || threshold > 0.95*capacity {
			t.Errorf("%v: it scales up at %.1f%%, with %+v before and %+v after", flags, threshold, r.Before, r.After)
		}
	}
}

func TestKeepsWhatTheUserWrote(t *testing.T) {
	manifest := hpa(`namespace: shop, labels: {team: a}, annotations: {note: "12", kube-hpa.io/paused: "true"}`,
		`minReplicas: 2, behavior: {scaleUp: null, scaleDown: {tolerance: 0.10, selectPolicy: Max}}`, memory, cpu(91), lag)
	r := tune(t, manifest, waves)
	want := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), want); err != nil {
		t.Fatal(err)
	}
	for _, changed := range r.Changed {
		p := path(strings.Split(changed, "."))
		p.parentIn(want.Object)[p[len(p)-1]] = r.field(p...)
	}
	if diff := cmp.Diff(want, r.HPA); diff != "" || len(r.Changed) == 0 || r.changes("metrics.0") || r.changes("metrics.2") {
		t.Errorf("it changed %q, and also:\n%s", r.Changed, diff)
	}
	for _, note := range []string{"paused", "target for memory is kept", "target for lag is kept"} {
		if !r.notes(note) {
			t.Errorf("no note says %q: %q", note, r.Notes)
		}
	}
}

func TestEachKindOfTarget(t *testing.T) {
	const v1 = `{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 500, targetCPUUtilizationPercentage: 40}}`
	average := func(source, metric string) string {
		return hpa("", "", fmt.Sprintf("{%s: {%s, target: {type: AverageValue, averageValue: 40}}}", source, metric))
	}
	for changed, manifest := range map[string]string{
		"spec.metrics.0.resource.target.averageUtilization": v1,
		"spec.metrics.0.resource.target.averageValue":       strings.Replace(average("type: Resource, resource", "name: cpu"), "40", "400m", 1),
		"spec.metrics.0.containerResource.target.averageUtilization": hpa("", "",
			"{type: ContainerResource, containerResource: {name: cpu, container: app, target: {type: Utilization, averageUtilization: 40}}}"),
		"spec.metrics.0.pods.target.averageValue":     average("type: Pods, pods", "metric: {name: queue}"),
		"spec.metrics.0.object.target.averageValue":   average("type: Object, object", "metric: {name: queue}, describedObject: {kind: Service, name: web}"),
		"spec.metrics.0.external.target.averageValue": average("type: External, external", "metric: {name: queue}"),
	} {
		flags := []string{"--least=cost"}
		if strings.Contains(manifest, "queue") {
			flags = append(flags, "--capacity=queue=100")
		}
		r := tune(t, manifest, waves, flags...)
		tuned, _ := yaml.Marshal(r.HPA)
		_, _, err := execute(t, simulate.NewCommand, string(tuned), waves)
		if err != nil || !r.changes(changed) || r.After.ReplicaHours > 0.6*r.Before.ReplicaHours {
			t.Errorf("%s: got %v, %+v after %+v, and\n%s", changed, err, r.After, r.Before, tuned)
		}
	}
}

func TestSeveralMetrics(t *testing.T) {
	manifest := hpa("", "", cpu(40), queue("40"))
	both := tune(t, manifest, waves, "--least=cost", "--capacity=queue=100")
	if !both.changes("metrics.0") || !both.changes("metrics.1") || both.After.ReplicaHours > 0.6*both.Before.ReplicaHours {
		t.Errorf("with both capacities it changed %q, for %+v", both.Changed, both.After)
	}
	// Nothing says that the queue could bear more.
	one := tune(t, manifest, waves, "--least=cost")
	if !one.changes("metrics.0") || one.changes("metrics.1") || !one.notes("--capacity queue=QUANTITY") {
		t.Errorf("with one capacity it changed %q, and notes %q", one.Changed, one.Notes)
	}
}

// hourly doubles for ten minutes in every hour, which only looking ahead can meet.
var hourly = loadOf(6*day, 10*time.Minute, func(at time.Duration) float64 {
	if at%time.Hour == 0 {
		return 20
	}
	return 10
})

func TestKeepsToWhatTheClusterSupports(t *testing.T) {
	for flag, want := range map[string]struct{ lookAhead, tolerance bool }{
		"--stock=false":       {true, true},
		"--stock":             {false, true},
		"--kube-version=1.34": {false, false},
	} {
		r := tune(t, hpa("", "", cpu(91)), hourly, flag)
		if r.changes("look-ahead") != want.lookAhead || r.changes("tolerance") && !want.tolerance {
			t.Errorf("%s: it changed %q", flag, r.Changed)
		}
		if (r.HPA.GetLabels()[served.Label] == "true") != want.lookAhead {
			t.Errorf("%s: the label should come with looking ahead, and it changed %q", flag, r.Changed)
		}
	}
	for _, flag := range []string{"--kube-version=1.34", "--feature-gates=HPAConfigurableTolerance=false"} {
		for _, metadata := range []string{"", `labels: {kube-hpa.io/enabled: "true"}`} {
			if r := tune(t, hpa(metadata, "", cpu(91)), waves, flag); r.changes("tolerance") {
				t.Errorf("%s, %s: it changed %q", flag, metadata, r.Changed)
			}
		}
	}
}

func TestTheLabelIsOfferedUnlessItWouldDoHarm(t *testing.T) {
	offer := tune(t, hpa("", "", cpu(70)), hourly, "--kube-version=1.34").WithLabel
	if offer == nil || offer.HPA.GetLabels()[served.Label] != "true" || !offer.changes("look-ahead") || offer.changes("tolerance") {
		t.Errorf("want a variant for that release that looks ahead and has the label, got %+v", offer)
	}
	for _, metadata := range []string{`labels: {kube-hpa.io/enabled: "false"}`, `annotations: {kube-hpa.io/paused: "true"}`} {
		if r := tune(t, hpa(metadata, "", cpu(70)), hourly, "--kube-version=1.34"); r.WithLabel != nil {
			t.Errorf("%s: it advises %q", metadata, r.WithLabel.Changed)
		}
	}
}

func TestSaysWhatLimitsIt(t *testing.T) {
	schedule := `annotations: {kube-hpa.io/schedules: '[{name: always, cron: "0 0 * * *", for: 24h, minReplicas: 60}]'}`
	for want, c := range map[string]struct{ manifest, load, flag string }{
		"hardly changes":                  {hpa("", "", cpu(40)), "time,cpu\n0s,5\n1d,5.2\n2d,9\n", "--least=cost"},
		"add --least cost":                {hpa("", "", cpu(40)), waves, ""},
		"hardly ever overloaded":          {hpa(schedule, "", cpu(120)), waves, ""},
		"at maxReplicas":                  {hpa("", "maxReplicas: 15", cpu(70)), waves, ""},
		"the peak needs 42 pods":          {hpa("", "maxReplicas: 35", cpu(70)), waves, ""},
		"at minReplicas":                  {hpa("", "minReplicas: 90", cpu(70)), waves, "--least=cost"},
		"beyond what a pod can serve":     {hpa("", "", cpu(150)), waves, ""},
		"the load lasts only 6h":          {hpa("", "", cpu(91)), loadOf(6*time.Hour, time.Minute, wave), ""},
		"someone else has set to 0":       {hpa("", "", cpu(91)), waves, "--replicas=0"},
		"every metric for only 1h, and":   {hpa("", "", cpu(91)), loadOf(day, time.Hour, withGap(time.Hour, day, wave)), ""},
		"needs at least 2h":               {hpa("", "", cpu(91)), "time,cpu\n0s,1\n1h,2\n", ""},
		"more pods may not lower, such":   {hpa("", "", memory, lag), waves, ""},
		"with --capacity queue=QUANTITY":  {hpa("", "", queue("40")), waves, ""},
		"it must be overload or cost":     {hpa("", "", cpu(91)), waves, "--least=money"},
		"past the limit of 10,000 pods; ": {hpa("", "maxReplicas: 99999", cpu(1)), loadOf(day, time.Hour, func(time.Duration) float64 { return 900 }), ""},
	} {
		stdout, stderr, err := execute(t, NewCommand, c.manifest, c.load, strings.Fields(c.flag)...)
		if got := fmt.Sprint(stdout, stderr, err); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestSeveralHPAsAreRefusedBeforeTheLoadIsRead(t *testing.T) {
	two := hpa("", "", cpu(91)) + "\n---\n" + strings.ReplaceAll(hpa("", "", cpu(91)), "web", "api")
	if _, _, err := execute(t, NewCommand, two, "no load"); err == nil || !strings.Contains(err.Error(), "tune takes one HPA, and there are web, api") {
		t.Errorf("got %v", err)
	}
}

func TestAnExportIsPrintedReadyToApply(t *testing.T) {
	exported := hpa(`resourceVersion: "7", uid: abc, annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"},
  ownerReferences: [{apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: jobs, uid: def, controller: true}]`, "", cpu(91))
	r := tune(t, strings.TrimSuffix(exported, "}")+", status: {desiredReplicas: 3}}", waves)
	if r.HPA.GetResourceVersion() != "" || r.HPA.GetAnnotations() != nil || r.field("status") != nil || !r.notes("ScaledObject jobs owns") {
		t.Errorf("got %v and %q", r.HPA, r.Notes)
	}
}

func TestTextShowsTheChangedLines(t *testing.T) {
	out, _, err := execute(t, NewCommand, strings.Replace(hpa("", "", cpu(40)), "name: web,", `name: web, annotations: {z: "a\u202e\e[2J"},`, 1), waves, "--least=cost")
	for _, want := range []string{"web today", "web tuned", "Replica-hours", "\n-        averageUtilization: 40\n+        averageUtilization: ", "z: ", "Tuned web with"} {
		if err != nil || !strings.Contains(out, want) || strings.ContainsAny(out, "\u202e\x1b") {
			t.Fatalf("want %q, got %v and:\n%s", want, err, out)
		}
	}
}

func TestDisabledDirectionStays(t *testing.T) {
	r := tune(t, hpa("", "behavior: {scaleDown: {selectPolicy: Disabled}}", cpu(40)), waves, "--least=cost")
	if len(r.Changed) == 0 || r.changes("scaleDown") {
		t.Errorf("it changed %q", r.Changed)
	}
}

func TestKeptHPAIsPrintedAsItIs(t *testing.T) {
	manifest := hpa("", "", cpu(40))
	out, notes, err := execute(t, NewCommand, manifest, waves, "-o=yaml")
	var want, got map[string]any
	if err != nil || yaml.Unmarshal([]byte(manifest), &want) != nil || yaml.Unmarshal([]byte(out), &got) != nil {
		t.Fatalf("got %v and %s", err, out)
	}
	if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(notes, "Keep web as it is") {
		t.Errorf("got %q, and:\n%s", notes, diff)
	}
}
