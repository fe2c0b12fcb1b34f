package app

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/component-base/metrics/prometheus/slis"
	genericmanager "k8s.io/controller-manager/app"
	managerhealthz "k8s.io/controller-manager/pkg/healthz"
)

const shutdownTimeout = 5 * time.Second

// serve answers for health, metrics and profiles until ctx ends. With --secure-port=0 it does nothing.
func (f *flags) serve(ctx context.Context, leading healthz.HealthChecker, unlisted *atomic.Bool, webhook healthz.HealthChecker) error {
	if err := f.serving.MaybeDefaultWithSelfSignedCerts("localhost", nil, nil); err != nil {
		return err
	}
	var serving *server.SecureServingInfo
	if err := f.serving.ApplyTo(&serving); err != nil || serving == nil {
		return err
	}

	f.authentication.RemoteKubeConfigFile = cmp.Or(f.authentication.RemoteKubeConfigFile, f.kubeconfig)
	f.authorization.RemoteKubeConfigFile = cmp.Or(f.authorization.RemoteKubeConfigFile, f.kubeconfig)
	var authentication server.AuthenticationInfo
	var authorization server.AuthorizationInfo
	if err := errors.Join(f.authentication.ApplyTo(&authentication, serving, nil), f.authorization.ApplyTo(&authorization)); err != nil {
		return err
	}

	mux := genericmanager.NewBaseHandler(&f.debugging, managerhealthz.NewMutableHealthzHandler(leading))
	healthz.InstallLivezHandler(mux, leading)
	healthz.InstallReadyzHandler(mux, leading, webhook, healthz.NamedCheck("hpas-listed", func(*http.Request) error {
		if unlisted.Load() {
			return errors.New("the HPAs have not been listed, so none is synced")
		}
		return nil
	}))
	slis.SLIMetricsWithReset{}.Install(mux)
	_, _, err := serving.Serve(genericmanager.BuildHandlerChain(mux, &authorization, &authentication), shutdownTimeout, ctx.Done())
	return err
}
