package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
	stock "k8s.io/kubernetes/pkg/generated/openapi"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	generated "github.com/kube-hpa/kube-hpa/pkg/generated/openapi"
)

type schema = apiextensionsv1.JSONSchemaProps

// definitions are the schemas of the Go types, by model name.
type definitions map[string]common.OpenAPIDefinition

// kindSchema returns the schema of a kind, whose model is among the given ones.
func kindSchema(model string, own common.GetOpenAPIDefinitions) schema {
	all := definitions(stock.GetOpenAPIDefinitions(reference))
	for name, definition := range own(reference) {
		all[modelName(name)] = definition
	}
	root := all.inline(modelName(model), false)
	// The API server has its own schema for this.
	root.Properties["metadata"] = schema{Type: "object"}
	return root
}

func hpaSchema() schema {
	root := kindSchema(hpav2.HorizontalPodAutoscaler{}.OpenAPIModelName(), generated.GetOpenAPIDefinitions)
	edit(&root, "status", func(status *schema) {
		status.Properties["columns"] = schema{
			Description: "columns holds the text that kubectl get prints.", Type: "object", XMapType: new("atomic"),
			AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Schema: &schema{Type: "string"}},
		}
	})
	return root
}

// modelName takes a model name, or the Go path by which generated code refers to some types.
func modelName(name string) string {
	if strings.Contains(name, "/") {
		return util.ToRESTFriendlyName(name)
	}
	return name
}

func reference(name string) spec.Ref { return spec.MustCreateRef(modelName(name)) }

// inline returns the schema of a type without references. The rules are for the spec alone: a status repeats
// some of its types, and must be writable whatever the spec holds.
func (all definitions) inline(name string, inSpec bool) schema {
	if name == (resource.Quantity{}).OpenAPIModelName() {
		return quantity()
	}
	var s schema
	text, err := json.Marshal(all[name].Schema)
	utilruntime.Must(err)
	utilruntime.Must(json.Unmarshal(text, &s))
	inSpec = inSpec || name == hpav2.HorizontalPodAutoscalerSpec{}.OpenAPIModelName()
	s = all.resolve(s, inSpec)
	if addRules := rules[name]; addRules != nil && inSpec {
		addRules(&s)
	}
	return s
}

// gateNotes matches what a field's comment says of feature gates, of which the custom kind has none.
var gateNotes = regexp.MustCompile(` This field is alpha and needs the \w+ feature gate\.|the \w+ feature gate is on and `)

func (all definitions) resolve(s schema, inSpec bool) schema {
	if s.Ref != nil {
		description := s.Description
		s = all.inline(*s.Ref, inSpec)
		s.Description = description
	} else {
		// These defaults are only the zero values of Go.
		s.Default = nil
		for name, property := range s.Properties {
			property = all.resolve(property, inSpec)
			// A template may leave a list or a block without a value, which the native kind takes for unset.
			property.Nullable = inSpec && (property.Type == "array" || property.Type == "object") && !slices.Contains(s.Required, name)
			s.Properties[name] = property
		}
		if s.Items != nil {
			s.Items.Schema = new(all.resolve(*s.Items.Schema, inSpec))
		}
		if s.AdditionalProperties != nil {
			s.AdditionalProperties.Schema = new(all.resolve(*s.AdditionalProperties.Schema, inSpec))
		}
	}
	s.Description = gateNotes.ReplaceAllString(s.Description, "")
	return s
}

const quantityEnd = `[0-9.]*([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?\s*$`

// quantity has no type, because int-or-string would refuse a plain 0.05. The pattern and the length apply only to a string.
func quantity() schema {
	return schema{
		XPreserveUnknownFields: new(true),
		Pattern:                `^\s*[-+]?` + quantityEnd,
		MaxLength:              new(int64(128)),
	}
}

func edit(s *schema, property string, change func(*schema)) {
	edited, found := s.Properties[property]
	if !found {
		panic("there is no property " + property)
	}
	change(&edited)
	s.Properties[property] = edited
}
