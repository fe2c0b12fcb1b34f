package skew_test

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/api/client/clientset"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// A write that changed the bytes would change the resource version, and wake every watcher.
func TestServersStoreAPlainHPAAlike(t *testing.T) {
	ours := apitest.New(t, shared.APIServer)
	stock := ours.Via(stockServer(t))
	for _, order := range [][2]apitest.Client{{stock, ours}, {ours, stock}} {
		writer, reader := order[0], order[1]
		written := apitest.Decode[hpav2.HorizontalPodAutoscaler](writer.Create(apitest.PlainHPA()))
		apitest.Equal(t, "what the other server reads", written, reader.Get())
		reader.Put(written).Accepted()
		reader.Status().Put(written).Accepted()
		apitest.Equal(t, "the object after the other server wrote it back", written, writer.Get())
		reader.Delete().Accepted()
	}
}

func TestStockServerDropsFieldsOnWriteButNotOnRead(t *testing.T) {
	ours := apitest.New(t, shared.APIServer)
	stock := ours.Via(stockServer(t))
	ours.CreateFull()
	stock.Holds(apitest.Fields{})
	ours.Holds(apitest.AllFields())

	stock.Status().Patch(types.MergePatchType, `{"status":{"desiredReplicas":3}}`).Accepted()
	ours.Holds(apitest.Fields{})
	apitest.Equal(t, "the rest of the spec", stock.Get().Spec, ours.Get().Spec)
}

// To stock's server they are ordinary annotations, so they reach etcd.
func TestAnnotationsThatStockStoredMeanNothing(t *testing.T) {
	ours := apitest.New(t, shared.APIServer)
	hpa := apitest.PlainHPA()
	hpa.Annotations = map[string]string{apitest.PeriodAnnotation: "soon", apitest.StrategyAnnotation: "OwnerReferences"}
	ours.Via(stockServer(t)).Create(hpa).Accepted()

	apitest.Equal(t, "annotations", nil, ours.Get().Annotations)
	ours.V1().Put(ours.GetV1()).Accepted()
	ours.Holds(apitest.Fields{})
}

func configFor(mediaType string) *rest.Config {
	config := rest.CopyConfig(shared.Config)
	config.ContentType, config.AcceptContentTypes, config.WarningHandler = mediaType, mediaType, rest.NoWarnings{}
	return config
}

func nextChange(t *testing.T, w watch.Interface) runtime.Object {
	t.Helper()
	event := <-w.ResultChan()
	if event.Type != watch.Modified {
		t.Fatalf("got the event %+v, want a modification", event)
	}
	return event.Object
}

func TestTypedClientsEraseNothing(t *testing.T) {
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		t.Run(mediaType, func(t *testing.T) {
			ctx, c := t.Context(), apitest.New(t, shared.APIServer)
			c.CreateFull()
			stock := kubernetes.NewForConfigOrDie(configFor(mediaType))
			v2, v1 := stock.AutoscalingV2().HorizontalPodAutoscalers(c.Namespace), stock.AutoscalingV1().HorizontalPodAutoscalers(c.Namespace)

			list, err := v2.List(ctx, metav1.ListOptions{})
			clustertest.Must(t, err)
			since := metav1.ListOptions{ResourceVersion: list.ResourceVersion, TimeoutSeconds: new(int64(clustertest.Timeout.Seconds()))}
			stockWatch, err := v2.Watch(ctx, since)
			clustertest.Must(t, err)
			ourWatch, err := clientset.NewForConfigOrDie(configFor(mediaType)).AutoscalingV2().HorizontalPodAutoscalers(c.Namespace).Watch(ctx, since)
			clustertest.Must(t, err)

			list.Items[0].Spec.MaxReplicas = 7
			_, err = v2.Update(ctx, &list.Items[0], metav1.UpdateOptions{})
			clustertest.Must(t, err)
			v1List, err := v1.List(ctx, metav1.ListOptions{})
			clustertest.Must(t, err)
			v1List.Items[0].Spec.MaxReplicas = 8
			_, err = v1.Update(ctx, &v1List.Items[0], metav1.UpdateOptions{})
			clustertest.Must(t, err)

			for _, want := range []int32{7, 8} {
				apitest.Equal(t, "maxReplicas in stock's watch", want, nextChange(t, stockWatch).(*autoscalingv2.HorizontalPodAutoscaler).Spec.MaxReplicas)
				apitest.Equal(t, "the fields in our watch", apitest.AllFields(), apitest.FieldsOf(nextChange(t, ourWatch).(*hpav2.HorizontalPodAutoscaler)))
			}
		})
	}
}
