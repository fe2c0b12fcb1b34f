package virtual

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Server serves a cluster's discovery, scales and statuses to real clients, without a socket.
// A test adds the metrics APIs to its ServeMux.
type Server struct {
	*http.ServeMux
	// CustomMetricsVersion is the version that discovery lists for the custom metrics API.
	CustomMetricsVersion func() string
	cluster              *Cluster
}

// NewServer returns the cluster's server.
func NewServer(c *Cluster) *Server {
	s := &Server{ServeMux: http.NewServeMux(), CustomMetricsVersion: func() string { return "v1beta2" }, cluster: c}
	const scale = "/apis/{group}/v1/namespaces/{namespace}/{resource}/{name}/scale"
	const hpa = "/apis/autoscaling/v2/namespaces/{namespace}/horizontalpodautoscalers/{name}"
	s.HandleFunc("GET /apis", JSON(s.groups))
	s.HandleFunc("GET /apis/{group}/{version}", JSON(resources))
	s.HandleFunc("GET "+scale, JSON(s.getScale))
	s.HandleFunc("PUT "+scale, JSON(s.putScale))
	s.HandleFunc("GET "+hpa, JSON(s.getHPA))
	s.HandleFunc("PUT "+hpa+"/status", JSON(s.putStatus))
	return s
}

// RoundTrip answers in the caller's goroutine.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, request)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	return recorder.Result(), nil
}

// JSON turns a function into a handler. It sends an error as the API server does, and one that is no Status as a 500.
func JSON[T any](answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		result, err := answer(r)
		if err == nil {
			utilruntime.Must(json.NewEncoder(w).Encode(result))
			return
		}
		failure := apierrors.NewInternalError(err)
		errors.As(err, &failure)
		status := failure.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		if seconds, ok := apierrors.SuggestsClientDelay(failure); ok {
			w.Header().Set("Retry-After", strconv.Itoa(seconds))
		}
		w.WriteHeader(int(status.Code))
		utilruntime.Must(json.NewEncoder(w).Encode(status))
	}
}

func (s *Server) groups(r *http.Request) (*metav1.APIGroupList, error) {
	list := &metav1.APIGroupList{}
	for _, gv := range []schema.GroupVersion{appsv1.SchemeGroupVersion, Widget.GroupVersion(), {Group: "custom.metrics.k8s.io", Version: s.CustomMetricsVersion()}} {
		version := metav1.GroupVersionForDiscovery{GroupVersion: gv.String(), Version: gv.Version}
		list.Groups = append(list.Groups, metav1.APIGroup{Name: gv.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
	}
	return list, s.cluster.Intercept(r.Context(), Discover, "")
}

func resources(r *http.Request) (*metav1.APIResourceList, error) {
	list := &metav1.APIResourceList{GroupVersion: r.PathValue("group") + "/" + r.PathValue("version")}
	for _, kind := range map[string][]string{appsv1.GroupName: {"Deployment", "ReplicaSet"}, Widget.Group: {Widget.Kind}}[r.PathValue("group")] {
		name := strings.ToLower(kind) + "s"
		list.APIResources = append(list.APIResources,
			metav1.APIResource{Name: name, Kind: kind, Namespaced: true},
			metav1.APIResource{Name: name + "/scale", Group: autoscalingv1.GroupName, Version: "v1", Kind: "Scale", Namespaced: true})
	}
	return list, nil
}

func resourceOf(r *http.Request) schema.GroupResource {
	return schema.GroupResource{Group: r.PathValue("group"), Resource: r.PathValue("resource")}
}

func typed(scale *autoscalingv1.Scale, err error) (*autoscalingv1.Scale, error) {
	if err == nil {
		scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	}
	return scale, err
}

func (s *Server) getScale(r *http.Request) (*autoscalingv1.Scale, error) {
	return typed(s.cluster.Scales(r.PathValue("namespace")).Get(r.Context(), resourceOf(r), r.PathValue("name"), metav1.GetOptions{}))
}

func (s *Server) putScale(r *http.Request) (*autoscalingv1.Scale, error) {
	return typed(s.cluster.Scales(r.PathValue("namespace")).Update(r.Context(), resourceOf(r), body[autoscalingv1.Scale](r), metav1.UpdateOptions{}))
}

func (s *Server) getHPA(r *http.Request) (*hpav2.HorizontalPodAutoscaler, error) {
	return s.cluster.HorizontalPodAutoscalers(r.PathValue("namespace")).Get(r.Context(), r.PathValue("name"), metav1.GetOptions{})
}

func (s *Server) putStatus(r *http.Request) (*hpav2.HorizontalPodAutoscaler, error) {
	return s.cluster.HorizontalPodAutoscalers(r.PathValue("namespace")).UpdateStatus(r.Context(), body[hpav2.HorizontalPodAutoscaler](r), metav1.UpdateOptions{})
}

func body[T any](r *http.Request) *T {
	var sent T
	utilruntime.Must(json.NewDecoder(r.Body).Decode(&sent))
	return &sent
}
