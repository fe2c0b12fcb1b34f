// Package adapter connects the controller to the custom kind, in a cluster whose own controller serves the native one.
package adapter

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
)

// Adapt changes the clients of the native kind into those of the custom one.
func Adapt(clients *podautoscaler.Clients, config *rest.Config) error {
	// The controller applies its own limits.
	config = rest.CopyConfig(config)
	config.QPS = -1
	custom, errCustom := customkind.NewClient(config)
	native, errNative := hpaclient.NewForConfig(config)
	if err := errors.Join(errCustom, errNative); err != nil {
		return fmt.Errorf("creating the clients of both kinds of HPA: %w", err)
	}
	clients.NativeHPAs = newNatives(clients.HPAs, native)
	clients.Scales = guardedScales{clients.Scales, native, clients.Mapper}
	clients.HPAs = toolscache.NewListWatchFromClient(custom.RESTClient(), customkind.Plural, metav1.NamespaceAll, fields.Everything())
	clients.Status = custom
	clients.APIVersion = customkind.GroupVersion.String()
	clients.Events = recorder{clients.Events}
	return nil
}

// recorder makes each event refer to the custom kind.
type recorder struct{ next report.Recorder }

func (r recorder) Event(hpa runtime.Object, eventType, reason, message string) {
	ref := *hpa.(*corev1.ObjectReference)
	ref.APIVersion = customkind.GroupVersion.String()
	r.next.Event(&ref, eventType, reason, message)
}
