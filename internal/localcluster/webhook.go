package localcluster

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
)

const chartNamespace, webhookName = "kube-hpa", "kube-hpa-webhook"

// QuickAnswer falls between two buckets of the API server's own histogram.
const QuickAnswer = 10 * time.Millisecond

// Webhook stands in for the chart's Service. It passes each connection to any controller that accepts it.
type Webhook struct {
	// Answers counts those of the controllers, and SlowAnswers those that took longer than QuickAnswer.
	Answers, SlowAnswers atomic.Int64

	mu       sync.Mutex
	backends []string
	// open has the connections of the API servers. While blocked, they get no answer.
	open    []net.Conn
	blocked bool
	// forwarded has the connections to the controllers.
	forwarded []net.Conn
}

// RouteWebhook points the webhook of an installed chart at the controllers that StartController adds.
func (c *Cluster) RouteWebhook(ctx context.Context) error {
	port, err := c.reservePort()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return err
	}
	c.onClose(func() {
		_ = listener.Close()
		c.Webhook.Block(true)
	})
	go c.Webhook.serve(listener)

	const local = `{"spec": {"type": "ExternalName", "externalName": "localhost", "clusterIP": null, "clusterIPs": null, "ipFamilies": null, "ipFamilyPolicy": null}}`
	if _, err := c.Client.CoreV1().Services(chartNamespace).Patch(ctx, webhookName, types.MergePatchType, []byte(local), metav1.PatchOptions{}); err != nil {
		return fmt.Errorf("the webhook's Service: %w", err)
	}
	configurations := c.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		configuration, err := configurations.Get(ctx, webhookName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for i := range configuration.Webhooks {
			configuration.Webhooks[i].ClientConfig.Service.Port = new(int32(port))
		}
		_, err = configurations.Update(ctx, configuration, metav1.UpdateOptions{})
		return err
	})
}

// Block makes it drop all that it gets, as a firewall does, or ends that. Either ends the open connections.
func (w *Webhook) Block(blocked bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, connection := range w.open {
		_ = connection.Close()
	}
	w.open, w.blocked = nil, blocked
}

// Sever makes each open connection lose its next request and end, as those to a replica that has just died do.
func (w *Webhook) Sever() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, connection := range w.forwarded {
		_ = connection.SetWriteDeadline(time.Now())
	}
	w.forwarded = nil
}

func (w *Webhook) add(port int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.backends = append(w.backends, address(port))
}

func (w *Webhook) serve(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		w.mu.Lock()
		w.open = append(w.open, client)
		if !w.blocked {
			go w.forward(client, slices.Clone(w.backends))
		}
		w.mu.Unlock()
	}
}

func (w *Webhook) forward(client net.Conn, backends []string) {
	defer func() { _ = client.Close() }()
	for _, i := range rand.Perm(len(backends)) {
		backend, err := net.Dial("tcp", backends[i])
		if err != nil {
			continue
		}
		w.mu.Lock()
		w.forwarded = append(w.forwarded, backend)
		w.mu.Unlock()
		timed := &timedConn{Conn: backend, webhook: w}
		go func() {
			_, _ = io.Copy(timed, client)
			_ = backend.Close()
		}()
		_, _ = io.Copy(client, timed)
		return
	}
}

// timedConn is one to a controller. It speaks HTTP/1.1, so requests and answers take turns.
type timedConn struct {
	net.Conn
	webhook *Webhook
	asked   atomic.Pointer[time.Time]
}

func (c *timedConn) Write(request []byte) (int, error) {
	c.asked.CompareAndSwap(nil, new(time.Now()))
	return c.Conn.Write(request)
}

func (c *timedConn) Read(answer []byte) (int, error) {
	n, err := c.Conn.Read(answer)
	if asked := c.asked.Swap(nil); asked != nil {
		c.webhook.Answers.Add(1)
		if time.Since(*asked) > QuickAnswer {
			c.webhook.SlowAnswers.Add(1)
		}
	}
	return n, err
}
