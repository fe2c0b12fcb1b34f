package virtual

import (
	"context"
	"errors"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/scale"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
)

var (
	errModified = errors.New("the object has been modified")
	errOtherUID = errors.New("precondition failed: the object has another UID")
)

// checkPreconditions checks the UID and the resource version of an update, each if it names one.
func checkPreconditions(stored, sent metav1.Object) error {
	switch {
	case sent.GetUID() != "" && sent.GetUID() != stored.GetUID():
		return errOtherUID
	case sent.GetResourceVersion() != "" && sent.GetResourceVersion() != stored.GetResourceVersion():
		return errModified
	default:
		return nil
	}
}

// Scale returns the scale of the Deployment or Widget of that name, or nil.
func (c *Cluster) Scale(namespace, name string) *autoscalingv1.Scale {
	d := c.Deployments.Peek(namespace, name)
	if d == nil {
		return c.Widgets.Get(namespace, name)
	}
	return &autoscalingv1.Scale{
		ObjectMeta: *d.ObjectMeta.DeepCopy(),
		Spec:       autoscalingv1.ScaleSpec{Replicas: *d.Spec.Replicas},
		Status:     autoscalingv1.ScaleStatus{Replicas: d.Status.Replicas, Selector: metav1.FormatLabelSelector(d.Spec.Selector)},
	}
}

// Resize sets the spec.replicas of a Deployment or Widget.
func (c *Cluster) Resize(namespace, name string, replicas int32) {
	if d := c.Deployments.Get(namespace, name); d != nil {
		d.Spec.Replicas = &replicas
		c.Deployments.Put(d)
		return
	}
	w := c.Widgets.Get(namespace, name)
	w.Spec.Replicas = replicas
	c.Widgets.Put(w)
}

// Scales implements scale.ScalesGetter.
func (c *Cluster) Scales(namespace string) scale.ScaleInterface {
	return scales{cluster: c, namespace: namespace}
}

type scales struct {
	scale.ScaleInterface
	cluster   *Cluster
	namespace string
}

func (s scales) Get(ctx context.Context, resource schema.GroupResource, name string, _ metav1.GetOptions) (*autoscalingv1.Scale, error) {
	if err := s.cluster.Intercept(ctx, ReadScale, name); err != nil {
		return nil, err
	}
	if stored := s.cluster.Scale(s.namespace, name); stored != nil {
		return stored, nil
	}
	return nil, apierrors.NewNotFound(resource, name)
}

func (s scales) Update(ctx context.Context, resource schema.GroupResource, sent *autoscalingv1.Scale, _ metav1.UpdateOptions) (*autoscalingv1.Scale, error) {
	if err := s.cluster.Intercept(ctx, WriteScale, sent.Name); err != nil {
		return nil, err
	}
	stored, err := s.store(resource, sent)
	if err != nil {
		return nil, err
	}
	if err := s.cluster.AfterWrite(ctx, WriteScale, sent.Name); err != nil {
		return nil, err
	}
	return stored, nil
}

func (s scales) store(resource schema.GroupResource, sent *autoscalingv1.Scale) (*autoscalingv1.Scale, error) {
	s.cluster.writes.Lock()
	defer s.cluster.writes.Unlock()
	stored := s.cluster.Scale(s.namespace, sent.Name)
	if stored == nil {
		return nil, apierrors.NewNotFound(resource, sent.Name)
	}
	if err := checkPreconditions(stored, sent); err != nil {
		return nil, apierrors.NewConflict(resource, sent.Name, err)
	}
	s.cluster.Resize(s.namespace, sent.Name, sent.Spec.Replicas)
	return s.cluster.Scale(s.namespace, sent.Name), nil
}

// HorizontalPodAutoscalers implements the part of the typed client that writes statuses.
func (c *Cluster) HorizontalPodAutoscalers(namespace string) hpaclient.HorizontalPodAutoscalerInterface {
	return statuses{cluster: c, namespace: namespace}
}

type statuses struct {
	hpaclient.HorizontalPodAutoscalerInterface
	cluster   *Cluster
	namespace string
}

var hpaResource = hpav2.SchemeGroupVersion.WithResource("horizontalpodautoscalers").GroupResource()

func (s statuses) Get(_ context.Context, name string, _ metav1.GetOptions) (*hpav2.HorizontalPodAutoscaler, error) {
	if stored := s.cluster.HPAs.Get(s.namespace, name); stored != nil {
		return stored, nil
	}
	return nil, apierrors.NewNotFound(hpaResource, name)
}

func (s statuses) UpdateStatus(ctx context.Context, sent *hpav2.HorizontalPodAutoscaler, _ metav1.UpdateOptions) (*hpav2.HorizontalPodAutoscaler, error) {
	if err := s.cluster.Intercept(ctx, WriteStatus, sent.Name); err != nil {
		return nil, err
	}
	stored, err := s.store(ctx, sent)
	if err != nil {
		return nil, err
	}
	if err := s.cluster.AfterWrite(ctx, WriteStatus, sent.Name); err != nil {
		return nil, err
	}
	return stored, nil
}

func (s statuses) store(ctx context.Context, sent *hpav2.HorizontalPodAutoscaler) (*hpav2.HorizontalPodAutoscaler, error) {
	s.cluster.writes.Lock()
	defer s.cluster.writes.Unlock()
	stored, err := s.Get(ctx, sent.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if err := checkPreconditions(stored, sent); err != nil {
		return nil, apierrors.NewConflict(hpaResource, sent.Name, err)
	}
	// The encoding rounds times and quantities, as storage does.
	encoded, err := sent.Status.Marshal()
	stored.Status = hpav2.HorizontalPodAutoscalerStatus{}
	if err = errors.Join(err, stored.Status.Unmarshal(encoded)); err != nil {
		return nil, err
	}
	if s.cluster.DropDecision {
		stored.Status.LastScaleDecision, stored.Status.RecentRescales, stored.Status.RecentInterventions = nil, nil, nil
	}
	if s.cluster.DropInterventions {
		stored.Status.RecentInterventions = nil
		for i := range stored.Status.RecentRescales {
			stored.Status.RecentRescales[i].InvalidMetric = nil
		}
	}
	s.cluster.HPAs.Put(stored)
	return stored, nil
}
