package live

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

// kind reads the HPAs of one kind.
type kind struct {
	hpaclient.HorizontalPodAutoscalersGetter
	shortName string
}

// serves asks discovery, which alone can tell: a user without the right is refused even a kind that does not exist.
func (c *Cluster) serves(resource schema.GroupVersionResource) bool {
	_, err := c.mapper.KindFor(resource)
	return err == nil
}

// kinds returns the native kind, and the custom one if the cluster serves it.
func (c *Cluster) kinds() []kind {
	if !c.serves(customkind.GroupVersion.WithResource(customkind.Plural)) {
		return []kind{{c.nativeHPAs, customkind.NativeShortName}}
	}
	return []kind{{c.nativeHPAs, customkind.NativeShortName}, {c.customHPAs, customkind.ShortName}}
}

// list lists the HPAs of a namespace, or of all if it is empty.
func (k kind) list(ctx context.Context, namespace string) (hpas []*hpav2.HorizontalPodAutoscaler, err error) {
	err = each(ctx, k.HorizontalPodAutoscalers(namespace).List, "", func(hpa *hpav2.HorizontalPodAutoscaler) {
		trimManagedFields(hpa)
		hpas = append(hpas, hpa)
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list HPAs: %w", err)
	}
	return hpas, nil
}

func (k kind) get(ctx context.Context, namespace, name string) (*hpav2.HorizontalPodAutoscaler, error) {
	return k.HorizontalPodAutoscalers(namespace).Get(ctx, name, metav1.GetOptions{})
}
