package parity_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// pair is stock's server and ours with the same flags. Each has its own etcd, or one would register the other's APIServices.
type pair struct {
	stock, ours *localcluster.APIServer
}

func startPair(t *testing.T, flags []string) pair {
	start := func(build localcluster.Build) *localcluster.APIServer {
		return clustertest.Start(t, localcluster.Options{APIServer: localcluster.APIServerOptions{Build: build, Flags: flags}}).APIServer
	}
	return pair{start(localcluster.Stock), start(localcluster.Ours)}
}

// same waits for the servers to agree, since each publishes some documents a moment after it is ready.
func same[T any](t *testing.T, p pair, what string, read func(*localcluster.APIServer) T) {
	t.Helper()
	clustertest.Eventually(t, func() error {
		if want, got := read(p.stock), read(p.ours); !reflect.DeepEqual(want, got) {
			return fmt.Errorf("%s (-stock +ours):\n%s", what, cmp.Diff(want, got))
		}
		return nil
	})
}

func get[T any](t *testing.T, server *localcluster.APIServer, path, accept string) T {
	t.Helper()
	body, err := server.Client.Discovery().RESTClient().Get().RequestURI(path).SetHeader("Accept", accept).DoRaw(t.Context())
	clustertest.Must(t, err)
	var value T
	clustertest.Must(t, json.Unmarshal(body, &value))
	return value
}

func TestAPIServer(t *testing.T) {
	for _, tc := range []struct {
		name  string
		flags []string
		// served lists the versions of autoscaling, which shows that the flags took effect.
		served []string
	}{
		{"every API", []string{"--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"}, []string{"v2", "v1"}},
		{"emulated 1.34, v2 only", []string{
			"--emulated-version=1.34", "--runtime-config=autoscaling/v1=false", "--feature-gates=OpenAPIEnums=false",
		}, []string{"v2"}},
		{"v1 only", []string{"--runtime-config=autoscaling/v2/horizontalpodautoscalers=false"}, []string{"v1"}},
		{"no autoscaling", []string{"--runtime-config=autoscaling/v1=false,autoscaling/v2=false"}, nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			p := startPair(t, tc.flags)
			apitest.Equal(t, "versions of autoscaling", tc.served, autoscalingVersions(t, p.ours))
			t.Run("APIServices", func(t *testing.T) { compareAPIServices(t, p) })
			t.Run("discovery", func(t *testing.T) { compareDiscovery(t, p) })
			t.Run("requests", func(t *testing.T) { compareRequests(t, p) })
			t.Run("OpenAPI", func(t *testing.T) { compareOpenAPI(t, p) })
		})
	}
}

func autoscalingVersions(t *testing.T, server *localcluster.APIServer) []string {
	var versions []string
	for _, groupVersion := range groupVersions(t, server) {
		if version, found := strings.CutPrefix(groupVersion, "autoscaling/"); found {
			versions = append(versions, version)
		}
	}
	return versions
}

func groupVersions(t *testing.T, server *localcluster.APIServer) []string {
	groups := get[metav1.APIGroupList](t, server, "/apis", discovery.AcceptV1)
	return metav1.ExtractGroupVersions(&groups)
}

func compareAPIServices(t *testing.T, p pair) {
	same(t, p, "APIServices", func(server *localcluster.APIServer) []apiregistrationv1.APIServiceSpec {
		var specs []apiregistrationv1.APIServiceSpec
		for _, service := range get[apiregistrationv1.APIServiceList](t, server, "/apis/apiregistration.k8s.io/v1/apiservices", discovery.AcceptV1).Items {
			specs = append(specs, service.Spec)
		}
		return specs
	})
}

func compareDiscovery(t *testing.T, p pair) {
	compare := func(path, accept string) {
		same(t, p, path+" as "+accept, func(server *localcluster.APIServer) any { return get[any](t, server, path, accept) })
	}
	compare("/api", discovery.AcceptV2)
	compare("/apis", discovery.AcceptV2)
	paths := get[metav1.RootPaths](t, p.stock, "/", discovery.AcceptV1).Paths
	// The root lists the health checks and start-up hooks too. /api holds the server's own address.
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return path != "/api/v1" && !strings.HasPrefix(path, "/apis") }) {
		compare(path, discovery.AcceptV1)
	}
	compare("/", discovery.AcceptV1)
}
