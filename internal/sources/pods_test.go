package sources

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/roundtrip"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// target has pods whose pages are functions of the time since it began.
type target struct {
	*testing.T
	query  observe.Query
	pages  map[string]func(ctx context.Context, seconds float64) (string, error)
	source Source
}

func withTarget(t *testing.T, series string, story func(*target)) {
	synctest.Test(t, func(t *testing.T) {
		w, began := &target{T: t, query: observe.Query{Spec: &decision.Spec{}}, pages: map[string]func(context.Context, float64) (string, error){}}, time.Now()
		w.source = &pods{wanted: seriesOf(t, series), transport: roundtrip.Wrapper(func(r *http.Request, _ http.RoundTripper) (*http.Response, error) {
			text, err := w.pages[r.URL.Hostname()](r.Context(), time.Since(began).Seconds())
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(text))}, err
		})(nil)}
		story(w)
		time.Sleep(pageTimeout)
	})
}

func (w *target) add(name string, page func(context.Context, float64) (string, error), edits ...func(*corev1.Pod)) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "metrics", ContainerPort: 9090}}}}},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, PodIP: fmt.Sprint("127.0.1.", len(w.pages)), Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		},
	}
	for _, edit := range edits {
		edit(pod)
	}
	w.pages[pod.Status.PodIP] = page
	trimmed := observe.TrimPod(pod, false)
	w.query.Owned, w.query.Pods = append(w.query.Owned, trimmed), append(w.query.Pods, decision.Pod{PodState: &trimmed.PodState})
}

// sync reads once, and lets the rest of a second pass. It returns the samples or the problem as text, and the time that it took.
func (w *target) sync() (string, time.Duration) {
	began := time.Now()
	r, err := w.source.Read(w.Context(), &w.query, nil)
	if err != nil {
		w.Fatal(err)
	}
	took, samples := time.Since(began), map[string]float64{}
	for name, sample := range r.Samples {
		samples[name] = sample.Value.Float() / 1000
	}
	time.Sleep(time.Second - took)
	return strings.TrimSpace(fmt.Sprint(samples, " ", r.Absent, r.Note)), took
}

func (w *target) expect(want string) time.Duration {
	w.Helper()
	got, took := w.sync()
	if got != want {
		w.Errorf("got  %s\nwant %s", got, want)
	}
	return took
}

func counter(perSecond float64) func(context.Context, float64) (string, error) {
	return func(_ context.Context, seconds float64) (string, error) {
		return fmt.Sprintln("requests_total", 1e6+perSecond*seconds), nil
	}
}

func static(text string) func(context.Context, float64) (string, error) {
	return func(context.Context, float64) (string, error) { return text, nil }
}

func TestACounterIsItsRateFromTheFirstSyncAndAcrossAReset(t *testing.T) {
	withTarget(t, "requests_total", func(w *target) {
		w.add("a", counter(10))
		w.add("b", func(ctx context.Context, seconds float64) (string, error) {
			if seconds < 2.5 {
				return counter(30)(ctx, seconds)
			}
			return fmt.Sprintln("requests_total", 30*(seconds-2)), nil
		})
		for range 5 {
			w.expect("map[a:10 b:30]")
		}
	})
}

func TestOnlyTheFirstEventsHaveAMargin(t *testing.T) {
	for perSecond, want := range map[float64][2]int32{200: {30, 0}, 2: {100, 36}, 0.123: {0, 0}} {
		withTarget(t, "requests_total", func(w *target) {
			w.add("a", counter(perSecond))
			first, _ := w.source.Read(w.Context(), &w.query, nil)
			time.Sleep(34 * time.Second)
			later, _ := w.source.Read(w.Context(), &w.query, nil)
			if got := [2]int32{first.MarginPercent, later.MarginPercent}; got != want {
				w.Errorf("at %v a second the margins are %v, want %v", perSecond, got, want)
			}
		})
	}
}

func TestLoadThatMovesToNewPodsIsNotCountedTwice(t *testing.T) {
	withTarget(t, "jobs", func(w *target) {
		w.add("a", static("jobs 60"))
		for range 20 {
			w.sync()
		}
		w.pages["127.0.1.0"] = static("jobs 30")
		w.add("b", static("jobs 30"))
		r, _ := w.source.Read(w.Context(), &w.query, nil)
		if total := r.Samples["a"].Value.Add(r.Samples["b"].Value).Float(); total != 60_000 {
			t.Errorf("the samples add up to %v thousandths", total)
		}
	})
}

func TestAPodThatHangsDelaysOneSyncAndIsNamed(t *testing.T) {
	withTarget(t, "requests_total", func(w *target) {
		w.add("a", counter(10))
		w.sync()
		w.add("b", func(ctx context.Context, _ float64) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})
		if took := w.expect("map[a:10] pod b has no sample (it has not answered yet)"); took != patience {
			t.Errorf("the first sync took %s", took)
		}
		for range 12 {
			if _, took := w.sync(); took != 0 {
				t.Fatalf("a later sync took %s", took)
			}
		}
		w.expect("map[a:10] pod b has no sample (no answer within 5s: it is overloaded, or a NetworkPolicy keeps the controller out)")
	})
}

// A pod under too much load is slow, and that is when its sample matters most.
func TestASlowPodStillCounts(t *testing.T) {
	withTarget(t, "requests_total", func(w *target) {
		w.add("a", func(ctx context.Context, seconds float64) (string, error) {
			time.Sleep(1700 * time.Millisecond)
			return counter(80)(ctx, seconds+1.7)
		})
		for range 6 {
			w.expect("map[a:80]")
		}
	})
}

func TestAPodThatMayNotBeReadIsNotAsked(t *testing.T) {
	for cause, edit := range map[string]func(*corev1.Pod){
		"it has hostNetwork, so its ports are the node's": func(p *corev1.Pod) { p.Spec.HostNetwork = true },
		"no container declares the TCP port metrics":      func(p *corev1.Pod) { p.Spec.Containers[0].Ports[0].Protocol = corev1.ProtocolUDP },
		"it has no IP of its own":                         func(p *corev1.Pod) { p.Status.PodIP = "fe80::1" },
		"it is not known to be the target's own":          nil,
	} {
		withTarget(t, "jobs", func(w *target) {
			asked := func(context.Context, float64) (string, error) {
				t.Errorf("it was asked, although %s", cause)
				return "jobs 1", nil
			}
			if edit != nil {
				w.add("a", asked, edit)
			} else {
				w.add("a", asked)
				w.query.Owned = nil
			}
			w.expect("map[] pod a has no sample (" + cause + ")")
		})
	}
}

func TestAPageWithoutTheSeries(t *testing.T) {
	withTarget(t, `jobs{kind="a"}`, func(w *target) {
		w.add("idle", static(`jobs{kind="b"} 5`))
		w.expect(`map[] pod idle has no sample (its page has no series jobs{kind="a"})`)
		w.add("busy", static(`jobs{kind="a"} 4`))
		w.add("renamed", static(`tasks{kind="a"} 4`))
		w.add("starting", func(context.Context, float64) (string, error) { return "", syscall.ECONNREFUSED }, func(p *corev1.Pod) { p.Status.Conditions = nil })
		w.expect(`map[busy:4 idle:0] pod renamed has no sample (its page has no series jobs{kind="a"})`)
	})
}

func TestNoErrorHasAnythingOfTheAnswer(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for answer, want := range map[string]string{
		"secret\r\n\r\n": "not plain HTTP",
		"HTTP/1.1 302 secret\r\nLocation: " + elsewhere.URL + "\r\n\r\n":      "the status 302",
		"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\njobs 1\njobs{secret":    "cut off",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nsecret\r\n\r\n": "cut off",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			connection, _, err := http.NewResponseController(w).Hijack()
			if err == nil {
				_, err = io.WriteString(connection, answer)
				err = errors.Join(err, connection.Close())
			}
			if err != nil {
				t.Error(err)
			}
		}))
		s := startScrape(NewTransport(), netip.MustParseAddrPort(server.Listener.Addr().(*net.TCPAddr).String()), seriesOf(t, "jobs"))
		<-s.ended
		server.Close()
		if got := fmt.Sprint(s.err); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%q gives %q, want %q", answer, got, want)
		}
	}
}
