package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/klog/v2"

	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/cmd/internal/wiring"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/adapter"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/natives"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/takeover"
	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/webhook"
	"github.com/kube-hpa/kube-hpa/internal/restclient"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
)

const (
	certificateInterval = 10 * time.Second
	// drainTime is for the Service to stop sending requests to a pod that ends. One that failed would let stock's write pass.
	drainTime = 5 * time.Second
)

// replica is what runs whether or not this process leads.
type replica struct {
	namespace string
	terms     *takeover.Terms
	natives   *natives.Registry
	series    *takeover.Series
	// certificate is nil without a webhook.
	certificate *webhook.Certificate
	listed      []toolscache.DoneChecker
}

// startReplica runs until ctx ends.
func (f *flags) startReplica(ctx context.Context, config *rest.Config, options podautoscaler.Options) (*replica, error) {
	kube, errKube := kubernetes.NewForConfig(config)
	native, errNative := hpaclient.NewForConfig(config)
	events, errEvents := wiring.StartEvents(ctx, config, program)
	if err := errors.Join(errKube, errNative, errEvents); err != nil {
		return nil, err
	}
	r := &replica{
		namespace: f.election.ResourceNamespace,
		terms:     &takeover.Terms{Period: options.SyncPeriod, DownWindow: options.DownscaleWindow, Mapper: cache.NewDiscovery(kube.Discovery())},
	}
	sources := natives.Sources{HPAs: restclient.All(native.RESTClient(), customkind.Plural), Client: native}
	if f.webhookPort != 0 {
		sources.Namespaces = restclient.All(kube.CoreV1().RESTClient(), "namespaces")
	}
	var running sync.WaitGroup
	r.natives = natives.Start(ctx, &running, sources)
	gate := takeover.NewGate(r.terms, r.natives, events)
	r.series = takeover.NewSeries(gate)
	legacyregistry.CustomMustRegister(r.series)
	if f.webhookPort == 0 {
		return r, nil
	}
	r.listed = append(r.natives.Listed(), webhook.Reports{Client: kube.CoordinationV1(), Namespace: r.namespace}.Follow(ctx, &running, gate))
	r.certificate = &webhook.Certificate{Client: kube, Namespace: r.namespace, Read: func(configuration *admissionregistrationv1.MutatingWebhookConfiguration) {
		r.terms.Targets.Store(new(webhook.Targets(configuration)))
	}}
	go r.keepReady(ctx)
	return r, f.serveWebhook(ctx, webhook.NewHandler(gate), r.certificate)
}

// keepReady keeps the certificate valid and discovery loaded, so that no request waits for either.
func (r *replica) keepReady(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, certificateInterval, true, func(ctx context.Context) (bool, error) {
		_, _ = r.terms.KindOf(schema.GroupResource{Resource: "pods"})
		// Replicas that start together conflict, and one must read again.
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return r.certificate.Sync(ctx) })
		if err != nil {
			klog.FromContext(ctx).Error(err, "Cannot set up the webhook's certificate")
		}
		return false, nil
	})
}

func (f *flags) serveWebhook(ctx context.Context, handler http.Handler, certificate *webhook.Certificate) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(f.serving.BindAddress.String(), strconv.Itoa(f.webhookPort)))
	if err != nil {
		return fmt.Errorf("--webhook-port: %w", err)
	}
	https := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, TLSConfig: &tls.Config{GetCertificate: certificate.Get}}
	_, _, err = server.RunServer(https, listener, shutdownTimeout, ctx.Done())
	return err
}

// canAnswer is a check of readiness.
func (r *replica) canAnswer(*http.Request) error {
	if r.certificate == nil {
		return nil
	}
	if slices.ContainsFunc(r.listed, func(list toolscache.DoneChecker) bool { return !toolscache.IsDone(list) }) {
		return errors.New("the native HPAs, the namespaces or the leader's report have not been listed")
	}
	_, err := r.certificate.Get(nil)
	return err
}

// drain goes on answering for a while, if that matters to any HPA.
func (r *replica) drain() {
	if slices.ContainsFunc(r.natives.All(), func(hpa *natives.HPA) bool { return hpa.Mode == served.On }) {
		time.Sleep(drainTime)
	}
}

// adapt gives the leader's clients both kinds of HPA. The config may write only while this process holds the lease.
func (r *replica) adapt(clients *podautoscaler.Clients, config *rest.Config) error {
	config = restclient.Unlimited(config)
	custom, errCustom := customkind.NewClient(config)
	native, errNative := hpaclient.NewForConfig(config)
	kube, errKube := kubernetes.NewForConfig(config)
	if err := errors.Join(errCustom, errNative, errKube); err != nil {
		return fmt.Errorf("creating the clients of both kinds of HPA: %w", err)
	}
	a := &adapter.Adapter{
		Terms: r.terms, Natives: r.natives, Series: r.series, Native: native, Custom: custom, CustomHPAs: restclient.All(custom.RESTClient(), customkind.Plural),
	}
	if r.certificate != nil {
		a.Publish = webhook.Reports{Client: kube.CoordinationV1(), Namespace: r.namespace}.Publish
	}
	a.Adapt(clients)
	return nil
}
