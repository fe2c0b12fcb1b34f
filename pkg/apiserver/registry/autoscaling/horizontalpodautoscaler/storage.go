package horizontalpodautoscaler

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	stockstorage "k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler/storage"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// Resource is the plural name under which HorizontalPodAutoscalers are served and stored.
const Resource = "horizontalpodautoscalers"

// NewStorage returns the main resource and its /status, which share one store.
func NewStorage(options generic.RESTOptionsGetter) (main, status rest.Storage, err error) {
	store := &registry.Store{
		DefaultQualifiedResource:  hpav2.Resource(Resource),
		SingularQualifiedResource: hpav2.Resource("horizontalpodautoscaler"),
		NewFunc:                   newHPA,
		NewListFunc:               func() runtime.Object { return &autoscaling.HorizontalPodAutoscalerList{} },
		TableConvertor:            newTableConvertor(),
		CreateStrategy:            strategy,
		UpdateStrategy:            strategy,
		DeleteStrategy:            strategy,
		ResetFieldsStrategy:       strategy,
	}
	if err := store.CompleteWithOptions(&generic.StoreOptions{RESTOptions: options}); err != nil {
		return nil, nil, err
	}
	forStatus := *store
	forStatus.UpdateStrategy, forStatus.ResetFieldsStrategy = statusStrategy{strategy}, statusStrategy{strategy}
	// Stock's wrapper adds the short name and the category, and is indifferent to the store's type.
	return &stockstorage.REST{Store: store}, &statusREST{&forStatus}, nil
}

func newHPA() runtime.Object {
	return &autoscaling.HorizontalPodAutoscaler{}
}

// statusVerbs is the part of a store that /status serves. The server derives verbs from the method set.
type statusVerbs interface {
	rest.Patcher
	rest.ResetFieldsStrategy
	rest.TableConvertor
}

type statusREST struct {
	statusVerbs
}

// Destroy leaves the store to the main resource.
func (*statusREST) Destroy() {}

// Update never creates, as a server-side apply otherwise would.
func (r *statusREST) Update(ctx context.Context, name string, update rest.UpdatedObjectInfo, onCreate rest.ValidateObjectFunc,
	onUpdate rest.ValidateObjectUpdateFunc, _ bool, options *metav1.UpdateOptions) (runtime.Object, bool, error) {
	return r.statusVerbs.Update(ctx, name, update, onCreate, onUpdate, false, options)
}
