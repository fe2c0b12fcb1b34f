package podautoscaler

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kube-hpa/api/client/clientset"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
)

var errAnswered = errors.New("answered")

// webhook hangs the requests of the namespace "stuck".
type webhook struct{ sent atomic.Int32 }

func (w *webhook) RoundTrip(request *http.Request) (*http.Response, error) {
	w.sent.Add(1)
	if strings.Contains(request.URL.Path, "/stuck/") {
		<-request.Context().Done()
	}
	return nil, errAnswered
}

func limitedClient(w *webhook) func(context.Context, fair.Tenant) error {
	client := clientset.NewForConfigOrDie(limited(&rest.Config{Host: "127.0.0.1", Transport: w, QPS: 20, Burst: 30}, 5))
	return func(ctx context.Context, tenant fair.Tenant) error {
		return client.AutoscalingV2().HorizontalPodAutoscalers(tenant.Namespace).Delete(fair.WithTenant(ctx, tenant), "web", metav1.DeleteOptions{})
	}
}

func TestOneNamespaceCannotBlockALimitedClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &webhook{}
		send := limitedClient(w)
		ctx, cancel := context.WithCancel(t.Context())
		var stuck sync.WaitGroup
		for range 500 {
			stuck.Go(func() { _ = send(ctx, fair.Tenant{Namespace: "stuck"}) })
		}
		time.Sleep(3 * time.Second)
		began := time.Now()
		if err := send(ctx, fair.Tenant{Namespace: "other"}); !errors.Is(err, errAnswered) || time.Since(began) > 100*time.Millisecond {
			t.Errorf("another namespace got %v after %s", err, time.Since(began))
		}
		if sent := w.sent.Load(); sent != 4+1 {
			t.Errorf("%d requests were sent", sent)
		}

		withdrawn := make(chan struct{})
		time.AfterFunc(time.Second, func() { close(withdrawn) })
		if err := send(ctx, fair.Tenant{Namespace: "stuck", Withdrawn: withdrawn}); !errors.Is(err, fair.ErrWithdrawn) {
			t.Errorf("a withdrawn request got %v", err)
		}
		cancel()
		stuck.Wait()
	})
}
