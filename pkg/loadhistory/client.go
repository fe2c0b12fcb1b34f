package loadhistory

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/gentype"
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

// Client is a client of the kind LoadHistory.
type Client struct {
	rest       rest.Interface
	parameters runtime.ParameterCodec
}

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
	return &Client{rest: client, parameters: runtime.NewParameterCodec(scheme)}, err
}

func (c *Client) in(namespace string) *gentype.Client[*historyv1.LoadHistory] {
	empty := func() *historyv1.LoadHistory { return &historyv1.LoadHistory{} }
	return gentype.NewClient(historyv1.Resource.Resource, c.rest, c.parameters, namespace, empty)
}

// Get returns the subject's object, or nil if it has none.
func (c *Client) Get(ctx context.Context, s Subject) (*historyv1.LoadHistory, error) {
	object, err := c.in(s.Target.Namespace).Get(ctx, s.ObjectName(), metav1.GetOptions{})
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

// Save replaces the version of the object that it names, or creates the object if it names none. It returns what was stored.
func (c *Client) Save(ctx context.Context, object *historyv1.LoadHistory) (saved *historyv1.LoadHistory, err error) {
	exists := object.ResourceVersion != ""
	if exists {
		saved, err = c.in(object.Namespace).Update(ctx, object, metav1.UpdateOptions{})
	} else {
		saved, err = c.in(object.Namespace).Create(ctx, object, metav1.CreateOptions{})
	}
	switch {
	case notServed(err):
		return nil, ErrNotInstalled
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), exists && apierrors.IsNotFound(err):
		return nil, ErrChanged
	case err != nil:
		return nil, err
	}
	return saved, nil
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
