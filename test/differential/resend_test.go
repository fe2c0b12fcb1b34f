package differential

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/scale"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// startOverHTTP starts the controller with its real scale client. The first scale write is applied, and answered with the error.
func (s *side) startOverHTTP(answer error) {
	server, direct := virtual.NewServer(s.Cluster), virtual.NewServer(s.Cluster)
	server.HandleFunc("PUT /apis/apps/v1/namespaces/"+namespace+"/deployments/web/scale", func(w http.ResponseWriter, r *http.Request) {
		if s.struck {
			direct.ServeHTTP(w, r)
			return
		}
		s.struck = true
		direct.ServeHTTP(httptest.NewRecorder(), r)
		virtual.JSON(func(*http.Request) (*metav1.Status, error) { return nil, answer })(w, r)
	})
	server.HandleFunc("GET /apis/external.metrics.k8s.io/v1beta1/namespaces/{namespace}/{metric}", virtual.JSON(
		func(r *http.Request) (*externalv1beta1.ExternalMetricValueList, error) {
			value := s.world.values[r.PathValue("metric")][0].Quantity
			return &externalv1beta1.ExternalMetricValueList{Items: []externalv1beta1.ExternalMetricValue{{Value: *value}}}, nil
		}))
	if s.stock == nil {
		s.stop = s.StartOn(server, virtual.Options())
		return
	}
	config := &rest.Config{Host: "127.0.0.1", Transport: server, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}}
	kinds := scale.NewDiscoveryScaleKindResolver(discovery.NewDiscoveryClientForConfigOrDie(config))
	scales, err := scale.NewForConfig(config, virtual.Mapper, dynamic.LegacyAPIPathResolverFunc, kinds)
	utilruntime.Must(err)
	s.stock.scales = scales
	s.start(defaultFlags)
}

func TestAWriteOfZeroThatIsAppliedButAnsweredWithAnError(t *testing.T) {
	sleepy := limited(fixture.Rules(0))
	sleepy.spec.MinReplicas = new(int32(0))
	story := func(retryAfter int32) func(*side) []int32 {
		return func(s *side) []int32 {
			unavailable := apierrors.NewServiceUnavailable("the connection to storage was lost")
			unavailable.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: retryAfter}
			s.show(asking(sleepy, "0"), 2)
			s.startOverHTTP(unavailable)
			virtual.Advance(5 * time.Second)
			return []int32{s.replicas(), s.after(time.Minute, asking(sleepy, "3"))}
		}
	}
	onBoth(t, zero, "with Retry-After", []int32{0, 3}, []int32{0, 3}, story(1))
	onBoth(t, zero, "without", []int32{0, 0}, []int32{0, 3}, story(0))
}
