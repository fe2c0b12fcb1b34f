package customkind

import (
	"encoding/json"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	jsonserializer "k8s.io/apimachinery/pkg/runtime/serializer/json"
	"k8s.io/client-go/rest"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/api/client/clientset/scheme"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/roundtrip"
	"github.com/kube-hpa/kube-hpa/internal/safejson"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

func init() {
	// The generated client looks up the options of a request in its own scheme.
	metav1.AddToGroupVersion(scheme.Scheme, GroupVersion)
}

// NewClient returns the client of the native kind, pointed at the custom one. Every HPA that it returns has its
// defaults and is valid, or else has only its target and bounds, and is marked with scaling.MarkInvalid.
func NewClient(config *rest.Config) (hpaclient.AutoscalingV2Interface, error) {
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeJSON)
	info.Serializer = codec{info.Serializer}

	config = rest.CopyConfig(config)
	config.APIPath = "/apis"
	config.ContentConfig = rest.ContentConfig{
		GroupVersion: &GroupVersion, ContentType: runtime.ContentTypeJSON, NegotiatedSerializer: runtime.NewSimpleNegotiatedSerializer(info),
	}
	if config.UserAgent == "" {
		config.UserAgent = rest.DefaultKubernetesUserAgent()
	}
	config.Wrap(roundtrip.Wrapper(flatten))
	client, err := rest.RESTClientFor(config)
	return hpaclient.New(client), err
}

// flatten keeps one object that is nested too deeply from failing a whole list or watch.
func flatten(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	response, err := next.RoundTrip(request)
	if err == nil {
		response.Body = safejson.Flatten(response.Body)
	}
	return response, err
}

// codec handles the kind and its list, and passes on the rest, such as the Status of an error.
type codec struct{ runtime.Serializer }

func (c codec) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	kind, err := jsonserializer.DefaultMetaFactory.Interpret(data)
	if err != nil || kind.Group != Group {
		return c.Serializer.Decode(data, defaults, into)
	}
	if kind.Kind == Kind {
		var stored undecoded
		err := json.Unmarshal(data, &stored)
		return copyInto(into, stored.decode()), kind, err
	}

	var stored struct {
		Metadata metav1.ListMeta
		Items    []undecoded
	}
	err = json.Unmarshal(data, &stored)
	list := &hpav2.HorizontalPodAutoscalerList{ListMeta: stored.Metadata}
	for i := range stored.Items {
		list.Items = append(list.Items, *stored.Items[i].decode())
	}
	return copyInto(into, list), kind, err
}

// copyInto fills the object that the caller of a decoder has passed, if it is of the right type.
func copyInto[T any](into runtime.Object, decoded *T) *T {
	given, ok := any(into).(*T)
	if !ok {
		return decoded
	}
	*given = *decoded
	return given
}

func (c codec) Encode(object runtime.Object, w io.Writer) error {
	hpa, ok := object.(*hpav2.HorizontalPodAutoscaler)
	if !ok {
		return c.Serializer.Encode(object, w)
	}
	sent := struct {
		hpav2.HorizontalPodAutoscaler
		Status *status `json:"status,omitempty"`
	}{HorizontalPodAutoscaler: *hpa}
	sent.SetGroupVersionKind(GroupVersion.WithKind(Kind))
	sent.Annotations = scaling.WithoutInvalidMark(hpa.Annotations)
	if len(hpa.Status.Conditions) > 0 {
		sent.Status = &status{hpa.Status, columnsOf(hpa)}
	}
	return json.NewEncoder(w).Encode(sent)
}
