package plugin

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const (
	minutesPerDay = 24 * 60
	// serviceCores is what each pod of a service requests.
	serviceCores = 0.5
)

// service is a Deployment with an HPA on its CPU, and its past load.
type service struct {
	name    string
	target  int32
	startup time.Duration
	// cores is nil for a service that Prometheus has never seen.
	cores func(minute int) float64
	edits []hpaEdit
}

func (v service) pod(n int) string { return fmt.Sprintf("%s-7d9f8b6c5d-x2k4%d", v.name, 4+n) }

// deploy also adds what Prometheus has scraped of the pods in some days.
func (v service) deploy(s *space, past *scrapes, pods, days int) {
	s.app = v.name
	s.deployment(v.name, int32(pods), int32(pods))
	for n := range pods {
		s.pods(1, "", func(pod *corev1.Pod) {
			pod.Name, pod.Spec.Containers[0].Resources.Requests = v.pod(n), cpu(fmt.Sprint(serviceCores))
			pod.Status.Conditions[0].LastTransitionTime.Time = pod.Status.StartTime.Add(v.startup)
		})
		if v.cores == nil {
			continue
		}
		var seconds float64
		past.add(fmt.Sprintf(`container_cpu_usage_seconds_total{namespace=%q,pod=%q,container="app"}`, s.name, v.pod(n)), 0, days*minutesPerDay, func(minute int) float64 {
			seconds += 60 * v.cores(minute) / float64(pods)
			return math.Round(seconds*100) / 100
		})
	}
	plain := func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.Behavior = nil }
	// The status shows that stock runs it.
	s.autoscale(fixture.CPU(v.target), append([]hpaEdit{named(v.name, v.name), bounds(1, 2000), plain, trueCondition(autoscalingv2.AbleToScale, "ReadyForNewScale")}, v.edits...)...)
}

func afterDays(days int) string {
	return "--until=" + scrapesStart.AddDate(0, 0, days).Format(time.RFC3339)
}

func dailyWave(minute int) float64 { return 10 + 4*math.Sin(2*math.Pi*float64(minute)/minutesPerDay) }

// burstsEvery doubles the wave for the last ten minutes of each period.
func burstsEvery(period int) func(int) float64 {
	return func(minute int) float64 {
		if minute%period >= period-10 {
			return 2 * dailyWave(minute)
		}
		return dailyWave(minute)
	}
}

type tunedFigures struct{ CoreHours, ReplicaHours, SecondsOverloaded float64 }

type tunedFleet struct {
	Items []struct {
		Name, SkippedBecause, HeldUpBy string
		StartupSeconds                 float64
		Split                          time.Time
	}
	Total struct{ Before, After, WithLabel, Lowered tunedFigures }
}

// gateway passes requests on to Prometheus until it is out of answers.
type gateway struct {
	http.Handler
	answers, waiting, mostWaiting atomic.Int32
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if g.answers.Add(-1) < 0 {
		http.Error(w, "the token has expired", http.StatusUnauthorized)
		return
	}
	if waiting := g.waiting.Add(1); waiting > g.mostWaiting.Load() {
		g.mostWaiting.Store(waiting)
	}
	// The answer is held back until it no longer counts, since the next request may follow at once.
	answer := httptest.NewRecorder()
	g.Handler.ServeHTTP(answer, r)
	g.waiting.Add(-1)
	w.Header().Set("Content-Encoding", answer.Header().Get("Content-Encoding"))
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

func TestTuneAFleet(t *testing.T) {
	const (
		days   = 7
		markup = `<img src=x onerror="alert(1)">`
	)
	shop, jobs, past := newSpace(t), newSpace(t), &scrapes{}
	spaceOf := map[string]*space{}
	services := []service{
		{"idle", 70, 10 * time.Second, func(minute int) float64 { return dailyWave(minute) / 10 }, []hpaEdit{bounds(60, 100)}},
		{"waves", 30, 90 * time.Second, dailyWave, []hpaEdit{func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Labels = map[string]string{"team": "a"} }}},
		{"bursts", 70, 2 * time.Minute, func(minute int) float64 { return 3 * burstsEvery(60)(minute) }, []hpaEdit{annotated("note", markup)}},
		{"slow", 90, 0, burstsEvery(50), []hpaEdit{func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.Spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{ScaleDown: &autoscalingv2.HPAScalingRules{StabilizationWindowSeconds: new(int32(3600))}}
		}}},
		{"cache", 70, time.Minute, func(minute int) float64 { return dailyWave(minute) / 10 }, []hpaEdit{func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.Spec.Metrics = append(hpa.Spec.Metrics, fixture.Resource(corev1.ResourceMemory, fixture.Average("1Gi")))
		}}},
		{"unseen", 70, time.Minute, nil, nil},
	}
	for i, v := range services {
		spaceOf[v.name] = []*space{shop, jobs}[i%2]
		v.deploy(spaceOf[v.name], past, 1, days)
	}
	shop.autoscale(fixture.CPU(50), named("orphan", markup))
	past.gauge(fmt.Sprintf(`container_memory_working_set_bytes{namespace=%q,pod=%q,container="app"}`, shop.name, services[4].pod(0)), 0, days*minutesPerDay, 20<<30)
	prometheus := clustertest.StartPrometheus(t, localcluster.PrometheusOptions{OpenMetrics: past.String() + "# EOF\n"})
	gate := &gateway{Handler: httputil.NewSingleHostReverseProxy(must(url.Parse(prometheus.URL()))(t))}
	gate.answers.Store(math.MaxInt32)
	server := httptest.NewServer(gate)
	defer server.Close()
	tune := func(flags ...string) result {
		return kubectlHPA(t, append([]string{"tune", "--prometheus", server.URL, afterDays(days), "--since=7d"}, flags...)...)
	}

	t.Log("Each HPA has a row, with the most to gain first. One without a load stops no other.")
	page := filepath.Join(t.TempDir(), "fleet.html")
	tuned := decode[tunedFleet](t, tune("-A", "-o=json", "--report", page))
	var rows []string
	causes := regexp.MustCompile("cannot read the target|no values")
	for _, item := range tuned.Items {
		rows = append(rows, fmt.Sprintf("%s %v %s%s", item.Name, item.StartupSeconds, item.HeldUpBy, causes.FindString(item.SkippedBecause)))
	}
	slices.Sort(rows[len(rows)-2:])
	if diff := cmp.Diff([]string{
		"idle 10 minReplicas", "waves 90 target", "bursts 120 target", "cache 60 memory", "slow 0 window", "orphan 30 cannot read the target", "unseen 60 no values",
	}, rows); diff != "" {
		t.Error(diff)
	}
	if total := tuned.Total; total.After.CoreHours > 0.95*total.Before.CoreHours || total.WithLabel.CoreHours > 0.95*total.After.CoreHours || total.Lowered.CoreHours > 0.8*total.After.CoreHours {
		t.Errorf("each means should save: %+v", total)
	}
	if tuned.Total.Before.SecondsOverloaded == 0 {
		t.Error("there is no overload to compare")
	}
	if most := gate.mostWaiting.Load(); most != 1 {
		t.Errorf("Prometheus had %d requests at once", most)
	}

	t.Log("The page has a chart for each that has a load, and needs no network.")
	html := string(must(os.ReadFile(page))(t))
	wantText(t, html, "lowering minReplicas to 2 would save", "note: &lt;img src=x", "&#34;&lt;img src=x", "!<img", "!<script", "!<link", "!url(", "!ZgotmplZ")
	if charts := strings.Count(html, "<svg"); charts != 5 {
		t.Errorf("it has %d charts", charts)
	}

	t.Log("A namespace or a label chooses some, and a flag overrides the start-up.")
	wantText(t, words(tune("-n", shop.name)), "Replayed 3 of 4 HPAs", "NAMESPACE NAME CORE-HOURS", "TOTAL", "dropping the memory metric would save", "With kube-hpa's label on 1 HPA", "!waves")
	wantText(t, words(tune("-A", "-l", "team=a", "--startup=7m")), "Replayed 1 of 1 HPA", " 7m target")
	wantText(t, tune("-A", "-l", "team=b").stderr, "there is no HPA to tune in any namespace")
	wantText(t, tune("-A", "--query=vector(1)").stderr, "--query is for one HPA")
	wantText(t, tune("-A", "--report", filepath.Join(page+"-missing", "x.html")).stderr, "no such file or directory")

	t.Log("A server that stops answering is not asked again and again.")
	gate.answers.Store(3)
	if r := tune("-A"); r.exit != 2 || gate.answers.Load() < -2 || !strings.Contains(r.stderr, "asking Prometheus") {
		t.Errorf("%d requests were refused, and it says %+v", -gate.answers.Load(), r)
	}
	gate.answers.Store(math.MaxInt32)

	t.Log("Only changed HPAs are printed, and only those that look ahead have the label.")
	forStock, labelled := tune("-A", "-o=yaml").stdout, tune("-A", "-o=yaml", "--stock=false").stdout
	wantText(t, forStock, "name: waves", "!name: idle", "!name: unseen", "!"+annotations.Prefix)
	for document := range strings.SplitSeq(labelled, "---\n") {
		if strings.Contains(document, served.Label) != strings.Contains(document, annotations.LookAheadSeconds) {
			t.Errorf("the label and looking ahead should go together:\n%s", document)
		}
	}

	t.Log("Each total is that of a replay, once the printed manifests are applied.")
	replayed := map[string]tunedFigures{}
	replay := func(v service, split time.Time) tunedFigures {
		hpa := must(spaceOf[v.name].hpas.Get(t.Context(), v.name, metav1.GetOptions{}))(t)
		if f, found := replayed[v.name+hpa.ResourceVersion]; found {
			return f
		}
		until := func(flag string) tunedFigures {
			r := kubectlHPA(t, "simulate", v.name, "-n", hpa.Namespace, "--prometheus", prometheus.URL(), flag, "--stock", "--startup", v.startup.String(), "-o=json")
			return decode[struct{ Runs []tunedFigures }](t, r).Runs[0]
		}
		whole, earlier := until(afterDays(days)), until("--until="+split.Format(time.RFC3339))
		f := tunedFigures{CoreHours: serviceCores * (whole.ReplicaHours - earlier.ReplicaHours), SecondsOverloaded: whole.SecondsOverloaded - earlier.SecondsOverloaded}
		replayed[v.name+hpa.ResourceVersion] = f
		return f
	}
	for i, step := range []struct {
		manifests string
		want      tunedFigures
	}{{"", tuned.Total.Before}, {forStock, tuned.Total.After}, {labelled, tuned.Total.WithLabel}} {
		if step.manifests != "" {
			wantText(t, run(t, nil, "kubectl", "apply", "-f", writeFile(t, "tuned.yaml", step.manifests)).stdout, "configured")
		}
		var got tunedFigures
		for _, item := range tuned.Items {
			if item.SkippedBecause == "" {
				f := replay(services[slices.IndexFunc(services, func(v service) bool { return v.name == item.Name })], item.Split)
				got.CoreHours += f.CoreHours
				got.SecondsOverloaded += f.SecondsOverloaded
			}
		}
		t.Logf("Step %d: the total is %+v, and the replay has %+v", i, step.want, got)
		if math.Abs(got.CoreHours-step.want.CoreHours) > 0.02*got.CoreHours || math.Abs(got.SecondsOverloaded-step.want.SecondsOverloaded) > 0.02*got.SecondsOverloaded {
			t.Error("they differ by more than 2%")
		}
	}
}
