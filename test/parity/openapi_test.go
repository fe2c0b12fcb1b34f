package parity_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/handler3"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

const (
	modelPrefix = "io.k8s.api.autoscaling.v2."
	// Argo CD would take its compiled-in schema for a kind with stock's model name.
	stockKindModel = modelPrefix + "HorizontalPodAutoscaler"
	ourKindModel   = "io.kube-hpa.api.autoscaling.v2.HorizontalPodAutoscaler"
)

var (
	// replacedModels maps each model that we declare to the properties that it gains.
	replacedModels = map[string][]string{
		"HorizontalPodAutoscaler":         nil,
		"HorizontalPodAutoscalerList":     nil,
		"HorizontalPodAutoscalerSpec":     {"selectionStrategy"},
		"HorizontalPodAutoscalerBehavior": {"syncPeriodSeconds"},
		"HorizontalPodAutoscalerStatus":   {"lastScaleDecision", "recentRescales", "recentInterventions"},
	}
	addedModels = []string{
		"ScaleDecision", "SelectedMetric", "MetricDecision", "ScaleConstraint", "PodSelection", "Rescale", "RescaleMetric", "InvalidMetric", "Intervention",
	}
)

// object is untyped so that the comparison misses no key.
type object = map[string]any

func compareOpenAPI(t *testing.T, p pair) {
	compareDocument(t, p, "/openapi/v2", func(doc object) any { return doc["definitions"] })

	index := func(server *localcluster.APIServer) []string {
		return slices.Sorted(maps.Keys(get[handler3.OpenAPIV3Discovery](t, server, "/openapi/v3", runtime.ContentTypeJSON).Paths))
	}
	same(t, p, "OpenAPI v3 documents", index)
	// The URL of a document holds the hash of its content.
	stock := get[handler3.OpenAPIV3Discovery](t, p.stock, "/openapi/v3", runtime.ContentTypeJSON).Paths
	for path, ours := range get[handler3.OpenAPIV3Discovery](t, p.ours, "/openapi/v3", runtime.ContentTypeJSON).Paths {
		if ours != stock[path] {
			compareDocument(t, p, "/openapi/v3/"+path, func(doc object) any { return doc["components"].(object)["schemas"] })
		}
	}
}

func compareDocument(t *testing.T, p pair, path string, modelsOf func(object) any) {
	same(t, p, path, func(server *localcluster.APIServer) object {
		served := get[json.RawMessage](t, server, path, runtime.ContentTypeJSON)
		if server == p.ours && bytes.Contains(served, []byte(stockKindModel+`"`)) {
			t.Errorf("our %s has the model %s", path, stockKindModel)
		}
		var doc object
		clustertest.Must(t, json.Unmarshal(bytes.ReplaceAll(served, []byte(ourKindModel), []byte(stockKindModel)), &doc))
		models, _ := modelsOf(doc).(object)
		if _, servesV2 := models[stockKindModel]; servesV2 {
			removeDescriptions(models)
			if server == p.ours {
				removeAdditions(t, models)
			}
		}
		return doc
	})
}

// The models that we declare have our own wording.
func removeDescriptions(models object) {
	for name := range replacedModels {
		model := models[modelPrefix+name].(object)
		delete(model, "description")
		for _, property := range model["properties"].(object) {
			delete(property.(object), "description")
		}
	}
}

func removeAdditions(t *testing.T, models object) {
	remove := func(from object, key string) {
		if _, found := from[key]; !found {
			t.Errorf("our OpenAPI lacks %s", key)
		}
		delete(from, key)
	}
	for name, properties := range replacedModels {
		for _, property := range properties {
			remove(models[modelPrefix+name].(object)["properties"].(object), property)
		}
	}
	for _, name := range addedModels {
		remove(models, modelPrefix+name)
	}
}
