package lease

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/component-base/config"
)

// server answers with a status after a delay.
type server struct {
	status int
	delay  time.Duration
}

func (s server) RoundTrip(*http.Request) (*http.Response, error) {
	time.Sleep(s.delay)
	return &http.Response{StatusCode: s.status, Body: http.NoBody}, nil
}

func send(t *testing.T, transport http.RoundTripper, method, path string) error {
	_, err := transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), method, path, nil))
	return err
}

// follow has the default timings, which make a term of 12.5 s.
func follow(kubeconfig *rest.Config) *Lease {
	return Follow("manager", &config.LeaderElectionConfiguration{
		ResourceNamespace: "kube-system", LeaseDuration: metav1.Duration{Duration: 15 * time.Second}, RenewDeadline: metav1.Duration{Duration: 10 * time.Second},
	}, kubeconfig, &record.FakeRecorder{})
}

func TestFenceAllowsWritesForATermAfterARenewalWasSent(t *testing.T) {
	const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/"
	for name, c := range map[string]struct {
		method, lease string
		answer        server
		then          time.Duration
		allowed       bool
	}{
		"within the term":         {http.MethodPut, "manager", server{status: 200}, 12 * time.Second, true},
		"after a pause":           {http.MethodPut, "manager", server{status: 200}, 13 * time.Second, false},
		"after a slow renewal":    {http.MethodPut, "manager", server{200, 9 * time.Second}, 4 * time.Second, false},
		"after a refused renewal": {http.MethodPut, "manager", server{status: 409}, 0, false},
		"after only a read":       {http.MethodGet, "manager", server{status: 200}, 0, false},
		"after another's renewal": {http.MethodPut, "scheduler", server{status: 200}, 0, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			kubeconfig := &rest.Config{}
			fenced := follow(kubeconfig).Fence(server{status: 200})
			// The election renews in a goroutine of its own.
			go func() { _ = send(t, kubeconfig.WrapTransport(c.answer), c.method, leases+c.lease) }()
			time.Sleep(c.answer.delay + c.then)
			synctest.Wait()
			if err := send(t, fenced, http.MethodPut, "/scale"); errors.Is(err, errLeaseLapsed) == c.allowed {
				t.Errorf("%s: a write got %v", name, err)
			}
			if err := send(t, fenced, http.MethodGet, "/scale"); err != nil {
				t.Errorf("%s: a read got %v", name, err)
			}
		})
	}
}

func TestWorkRunsFromAcquiringToLosing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := follow(&rest.Config{}), time.Now()
		go func() {
			for _, event := range [][2]string{{"other", "became leader"}, {"manager", "became leader"}, {"other", "stopped leading"}, {"manager", "stopped leading"}} {
				time.Sleep(time.Second)
				l.Eventf(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: event[0]}}, "Normal", "LeaderElection", "%s %s", "host", event[1])
			}
		}()
		var from time.Duration
		l.WhileHeld(t.Context(), func(ctx context.Context) {
			from = time.Since(began)
			<-ctx.Done()
		})
		if to := time.Since(began); from != 2*time.Second || to != 4*time.Second {
			t.Errorf("the work ran from %s to %s", from, to)
		}
	})
}
