package loadhistory

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

var (
	// ErrNotInstalled means that the API server does not serve the kind.
	ErrNotInstalled = fmt.Errorf("the CRD %s is not installed", historyv1.Resource)
	// ErrChanged means that the object was created, changed or deleted since it was read.
	ErrChanged = errors.New("the stored history has changed")
)

const acceptMetadata = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

// Client is a client of the kind LoadHistory.
type Client struct{ rest rest.Interface }

// NewClient sends no request yet.
func NewClient(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	if err := historyv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath = "/apis"
	config.ContentConfig = rest.ContentConfig{
		GroupVersion: &historyv1.SchemeGroupVersion, ContentType: runtime.ContentTypeJSON,
		NegotiatedSerializer: serializer.NewCodecFactory(scheme).WithoutConversion(),
	}
	client, err := rest.RESTClientFor(config)
	return &Client{client}, err
}

// Get returns the subject's object, or nil if it has none.
func (c *Client) Get(ctx context.Context, s Subject) (*historyv1.LoadHistory, error) {
	object := &historyv1.LoadHistory{}
	err := c.rest.Get().Namespace(s.Target.Namespace).Resource(historyv1.Resource.Resource).Name(s.ObjectName()).Do(ctx).Into(object)
	switch {
	case notServed(err):
		return nil, ErrNotInstalled
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return object, nil
}

// Save replaces the version of the object that it names, or creates the object if it names none.
// It returns only the metadata of what was stored, since sending the loads back would cost both sides CPU.
func (c *Client) Save(ctx context.Context, object *historyv1.LoadHistory) (*historyv1.LoadHistory, error) {
	request, exists := c.rest.Post(), object.ResourceVersion != ""
	if exists {
		request = c.rest.Put().Name(object.Name)
	}
	result := request.Namespace(object.Namespace).Resource(historyv1.Resource.Resource).SetHeader("Accept", acceptMetadata).Body(object).Do(ctx)
	err := result.Error()
	switch {
	case notServed(err):
		return nil, ErrNotInstalled
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), exists && apierrors.IsNotFound(err):
		return nil, ErrChanged
	case err != nil:
		return nil, err
	}
	body, _ := result.Raw()
	var saved metav1.PartialObjectMetadata
	if err := json.Unmarshal(body, &saved); err != nil {
		return nil, err
	}
	return &historyv1.LoadHistory{ObjectMeta: saved.ObjectMeta}, nil
}

// Read returns an HPA's stored loads as Subject.Decode does. There are none without the object, or without its CRD.
func (c *Client) Read(ctx context.Context, hpa *hpav2.HorizontalPodAutoscaler) ([]decision.Load, error) {
	subject := SubjectOf(hpa)
	object, err := c.Get(ctx, subject)
	if errors.Is(err, ErrNotInstalled) {
		return nil, nil
	}
	if object == nil {
		return nil, err
	}
	return subject.Decode(object)
}

// notServed tells a missing kind from a missing object. Only for the second does the API server's own answer have a name.
func notServed(err error) bool {
	var failure *apierrors.StatusError
	if !apierrors.IsNotFound(err) || !errors.As(err, &failure) {
		return false
	}
	details := failure.Status().Details
	return details == nil || details.Name == "" || apierrors.IsUnexpectedServerError(err)
}
