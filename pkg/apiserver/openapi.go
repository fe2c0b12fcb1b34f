package apiserver

import (
	"maps"
	"strings"

	"k8s.io/apiserver/pkg/endpoints/openapi"
	genericapiserver "k8s.io/apiserver/pkg/server"
	utilopenapi "k8s.io/apiserver/pkg/util/openapi"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	generated "github.com/kube-hpa/kube-hpa/pkg/generated/openapi"
)

// overlayOpenAPI lays our definitions over stock's, whose names all but the kind itself share.
// The servers of the chain point to the same two configurations.
func overlayOpenAPI(config *genericapiserver.Config) {
	v2, v3 := config.OpenAPIConfig, config.OpenAPIV3Config
	v2.GetDefinitions = withOurDefinitions(v2.GetDefinitions)
	v3.GetDefinitions = withOurDefinitions(v3.GetDefinitions)
	v2.GetDefinitionName = withOurKinds(v2.GetDefinitionName)
	v3.GetDefinitionName = withOurKinds(v3.GetDefinitionName)
	v3.Definitions = genericapiserver.DefaultOpenAPIV3Config(v3.GetDefinitions, openapi.NewDefinitionNamer()).Definitions
}

type definitionNamer = func(name string) (string, spec.Extensions)

// withOurKinds adds the group, version and kind to a model that stock's schemes do not know. Clients find it by those.
func withOurKinds(stock definitionNamer) definitionNamer {
	ours := openapi.NewDefinitionNamer(install.Scheme)
	return func(name string) (string, spec.Extensions) {
		if name == (hpav2.HorizontalPodAutoscaler{}).OpenAPIModelName() {
			return ours.GetDefinitionName(name)
		}
		return stock(name)
	}
}

func withOurDefinitions(stock common.GetOpenAPIDefinitions) common.GetOpenAPIDefinitions {
	ours := utilopenapi.GetOpenAPIDefinitionsWithoutDisabledFeatures(ourDefinitions)
	return func(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
		definitions := stock(ref)
		maps.Copy(definitions, ours(ref))
		return definitions
	}
}

func ourDefinitions(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	definitions := generated.GetOpenAPIDefinitions(func(name string) spec.Ref { return ref(modelName(name)) })
	for _, definition := range definitions {
		for i, name := range definition.Dependencies {
			definition.Dependencies[i] = modelName(name)
		}
	}
	return definitions
}

// modelName maps the Go path by which generated code refers to a stock type. Our types already go by model name.
func modelName(name string) string {
	if strings.Contains(name, "/") {
		return util.ToRESTFriendlyName(name)
	}
	return name
}
