// Package apitest sends requests about one HorizontalPodAutoscaler to a real API server,
// in any version, and checks the answers with their warnings.
package apitest

import (
	"encoding/json"
	"net/http"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// Client addresses the HPA called Name in a namespace of its own, through v2 unless changed.
type Client struct {
	Namespace string

	t           *testing.T
	server      *localcluster.APIServer
	version     string
	subresource []string
	userAgent   string
}

// New creates a namespace and returns a client for it.
func New(t *testing.T, server *localcluster.APIServer) Client {
	t.Helper()
	namespace, err := server.Client.CoreV1().Namespaces().Create(t.Context(),
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "api-"}}, metav1.CreateOptions{})
	clustertest.Must(t, err)
	return Client{Namespace: namespace.Name, t: t, server: server, version: "v2", userAgent: "apitest"}
}

// For addresses the same HPA from a subtest.
func (c Client) For(t *testing.T) Client {
	c.t = t
	return c
}

// Via addresses the same HPA through another server.
func (c Client) Via(server *localcluster.APIServer) Client {
	c.server = server
	return c
}

// As addresses the same HPA as another program, which is also the default name of its field manager.
func (c Client) As(userAgent string) Client {
	c.userAgent = userAgent
	return c
}

// V1 addresses the same HPA through autoscaling/v1.
func (c Client) V1() Client {
	c.version = "v1"
	return c
}

// Status addresses the HPA's /status.
func (c Client) Status() Client {
	c.subresource = []string{"status"}
	return c
}

// Create posts an object.
func (c Client) Create(obj any) Response {
	return c.send(c.collection(http.MethodPost).Body(c.marshal(obj)))
}

// DryRunCreate posts an object that is not stored.
func (c Client) DryRunCreate(obj any) Response {
	return c.send(c.collection(http.MethodPost).Param("dryRun", metav1.DryRunAll).Body(c.marshal(obj)))
}

// Put replaces the object.
func (c Client) Put(obj any) Response {
	return c.send(c.object(http.MethodPut).Body(c.marshal(obj)))
}

// Patch sends a patch of any type but apply.
func (c Client) Patch(kind types.PatchType, patch string) Response {
	return c.send(c.object(http.MethodPatch).SetHeader("Content-Type", string(kind)).Body([]byte(patch)))
}

// Apply sends a server-side apply, without force, of an object in YAML that lacks apiVersion, kind and name.
func (c Client) Apply(manager, fields string) Response {
	var config unstructured.Unstructured
	clustertest.Must(c.t, yaml.Unmarshal([]byte(fields), &config.Object))
	config.SetAPIVersion("autoscaling/" + c.version)
	config.SetKind("HorizontalPodAutoscaler")
	config.SetName(Name)
	return c.send(c.object(http.MethodPatch).SetHeader("Content-Type", string(types.ApplyYAMLPatchType)).
		Param("fieldManager", manager).Body(c.marshal(&config)))
}

// Delete deletes the object.
func (c Client) Delete() Response {
	return c.send(c.object(http.MethodDelete))
}

// Read gets the object in the client's version.
func (c Client) Read() Response {
	return c.send(c.object(http.MethodGet))
}

// Get returns the object as v2.
func (c Client) Get() *hpav2.HorizontalPodAutoscaler {
	c.t.Helper()
	c.version = "v2"
	return Decode[hpav2.HorizontalPodAutoscaler](c.Read())
}

// GetV1 returns the object as v1.
func (c Client) GetV1() *autoscalingv1.HorizontalPodAutoscaler {
	c.t.Helper()
	return Decode[autoscalingv1.HorizontalPodAutoscaler](c.V1().Read())
}

// CreateFull stores HPA with every added field of the status, and returns what was stored.
func (c Client) CreateFull() *hpav2.HorizontalPodAutoscaler {
	c.t.Helper()
	hpa := Decode[hpav2.HorizontalPodAutoscaler](c.Create(HPA()))
	hpa.Status = hpav2.HorizontalPodAutoscalerStatus{CurrentReplicas: 4, DesiredReplicas: 8}
	FillStatus(&hpa.Status)
	return Decode[hpav2.HorizontalPodAutoscaler](c.Status().Put(hpa))
}

// Holds checks the added fields of the stored object.
func (c Client) Holds(want Fields) {
	c.t.Helper()
	Equal(c.t, "the stored fields", want, FieldsOf(c.Get()))
}

// Kubectl runs stock's kubectl in the client's namespace, and ends the test if it fails.
func (c Client) Kubectl(stdin string, args ...string) localcluster.Output {
	c.t.Helper()
	out, err := c.server.Kubectl(c.t.Context(), localcluster.Stock, stdin, append(args, "--namespace="+c.Namespace)...)
	clustertest.Must(c.t, err)
	return out
}

func (c Client) collection(method string) *rest.Request {
	return c.server.Client.Discovery().RESTClient().Verb(method).WarningHandlerWithContext(rest.NoWarnings{}).
		AbsPath("/apis/autoscaling", c.version).Namespace(c.Namespace).Resource("horizontalpodautoscalers").
		SetHeader("Content-Type", "application/json").SetHeader("User-Agent", c.userAgent)
}

func (c Client) object(method string) *rest.Request {
	return c.collection(method).Name(Name).SubResource(c.subresource...)
}

func (c Client) marshal(obj any) []byte {
	data, err := json.Marshal(obj)
	clustertest.Must(c.t, err)
	return data
}

func (c Client) send(request *rest.Request) Response {
	r := Response{t: c.t}
	result := request.Do(c.t.Context()).StatusCode(&r.Code)
	r.Body, _ = result.Raw()
	r.Err = result.Error()
	for _, w := range result.Warnings() {
		r.Warnings = append(r.Warnings, w.Text)
	}
	return r
}
