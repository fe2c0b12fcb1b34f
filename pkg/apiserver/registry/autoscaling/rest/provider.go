// Package rest assembles the autoscaling API group.
package rest

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	hpa "github.com/kube-hpa/kube-hpa/pkg/apiserver/registry/autoscaling/horizontalpodautoscaler"
)

// StorageProvider provides the autoscaling group in place of stock's.
type StorageProvider struct {
	// MediaType is the value of --storage-media-type.
	MediaType string
}

// GroupName is "autoscaling".
func (StorageProvider) GroupName() string {
	return stock.GroupName
}

// NewRESTStorage serves the versions that are enabled, from one store. With none enabled it opens no store.
func (p StorageProvider) NewRESTStorage(config serverstorage.APIResourceConfigSource, options generic.RESTOptionsGetter) (genericapiserver.APIGroupInfo, error) {
	group := genericapiserver.NewDefaultAPIGroupInfo(p.GroupName(), install.Scheme, legacyscheme.ParameterCodec, install.Codecs)
	enabled := slices.DeleteFunc(slices.Clone(group.PrioritizedVersions), func(version schema.GroupVersion) bool {
		return !config.ResourceEnabled(version.WithResource(hpa.Resource))
	})
	if len(enabled) == 0 {
		return group, nil
	}
	main, status, err := hpa.NewStorage(withOurCodec{options, p.MediaType})
	if err != nil {
		return group, err
	}
	for _, version := range enabled {
		group.VersionedResourcesStorageMap[version.Version] = map[string]rest.Storage{hpa.Resource: main, hpa.Resource + "/status": status}
	}
	return group, nil
}

// withOurCodec keeps the server's storage options (prefix, etcd servers, encryption, watch cache) and changes the codec.
type withOurCodec struct {
	server    generic.RESTOptionsGetter
	mediaType string
}

func (w withOurCodec) GetRESTOptions(resource schema.GroupResource, _ runtime.Object) (generic.RESTOptions, error) {
	options, err := w.server.GetRESTOptions(resource, &stock.HorizontalPodAutoscaler{})
	if err != nil {
		return options, err
	}
	config := options.StorageConfig
	config.Codec, config.EncodeVersioner, err = NewStorageCodec(w.mediaType)
	return options, err
}

// NewStorageCodec returns the codec between the internal form and the bytes in etcd, which hold autoscaling/v2.
func NewStorageCodec(mediaType string) (runtime.Codec, runtime.GroupVersioner, error) {
	return serverstorage.NewStorageCodec(serverstorage.StorageCodecConfig{
		StorageMediaType:  mediaType,
		StorageSerializer: install.Codecs,
		StorageVersion:    hpav2.SchemeGroupVersion,
		MemoryVersion:     autoscaling.SchemeGroupVersion,
	})
}
