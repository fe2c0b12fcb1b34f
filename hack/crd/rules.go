package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling/validation"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
)

// rules make kubectl apply refuse the usual mistakes. They are only an early answer: the controller runs the native kind's
// own validation on every object. TestSchemaAgreesWithTheNativeKind compares the two.
var rules = map[string]func(*schema){
	hpav2.HorizontalPodAutoscalerSpec{}.OpenAPIModelName(): specRules,
	hpav2.HorizontalPodAutoscalerBehavior{}.OpenAPIModelName(): func(s *schema) {
		between(s, "syncPeriodSeconds", hpav2.MinSyncPeriodSeconds, hpav2.MaxSyncPeriodSeconds)
	},
	autoscalingv2.HPAScalingRules{}.OpenAPIModelName(): func(s *schema) {
		between(s, "stabilizationWindowSeconds", 0, stock.MaxStabilizationWindowSeconds)
		oneOf(s, "selectPolicy", autoscalingv2.MaxChangePolicySelect, autoscalingv2.MinChangePolicySelect, autoscalingv2.DisabledPolicySelect)
		edit(s, "policies", func(policies *schema) { policies.MinItems = new(int64(1)) })
		edit(s, "tolerance", func(tolerance *schema) { tolerance.Minimum = new(0.0) })
	},
	autoscalingv2.HPAScalingPolicy{}.OpenAPIModelName(): func(s *schema) {
		oneOf(s, "type", autoscalingv2.PodsScalingPolicy, autoscalingv2.PercentScalingPolicy)
		between(s, "value", 1, math.MaxInt32)
		between(s, "periodSeconds", 1, stock.MaxPeriodSeconds)
	},
	autoscalingv2.CrossVersionObjectReference{}.OpenAPIModelName(): func(s *schema) { pathSegments(s, "kind", "name") },
	autoscalingv2.MetricIdentifier{}.OpenAPIModelName():            func(s *schema) { pathSegments(s, "name") },
	autoscalingv2.MetricSpec{}.OpenAPIModelName():                  metricRules,
	autoscalingv2.MetricTarget{}.OpenAPIModelName(): func(s *schema) {
		oneOf(s, "type", autoscalingv2.UtilizationMetricType, autoscalingv2.ValueMetricType, autoscalingv2.AverageValueMetricType)
		between(s, "averageUtilization", 1, math.MaxInt32)
		for _, name := range []string{"value", "averageValue"} {
			edit(s, name, func(q *schema) {
				// The minimum is for a number, and the pattern for a string.
				q.Minimum, q.ExclusiveMinimum, q.Pattern = new(0.0), true, `^\s*\+?[0-9.]*[1-9]`+quantityEnd
			})
		}
	},
	// CEL cannot see a quantity, which has no type, so these use the schema's own words.
	autoscalingv2.ResourceMetricSource{}.OpenAPIModelName():          targetHasOneOf("averageUtilization", "averageValue"),
	autoscalingv2.ContainerResourceMetricSource{}.OpenAPIModelName(): targetHasOneOf("averageUtilization", "averageValue"),
	autoscalingv2.ExternalMetricSource{}.OpenAPIModelName():          targetHasOneOf("value", "averageValue"),
	autoscalingv2.PodsMetricSource{}.OpenAPIModelName(): func(s *schema) {
		edit(s, "target", func(target *schema) { target.Required = append(target.Required, "averageValue") })
	},
	autoscalingv2.ObjectMetricSource{}.OpenAPIModelName(): func(s *schema) {
		edit(s, "target", func(target *schema) { target.AnyOf = eachRequired("value", "averageValue") })
	},
}

func specRules(s *schema) {
	between(s, "minReplicas", 0, math.MaxInt32)
	between(s, "maxReplicas", 1, math.MaxInt32)
	// This default is stored because a column shows it. The controller applies the others.
	defaulted := &hpav2.HorizontalPodAutoscaler{}
	install.Scheme.Default(defaulted)
	edit(s, "minReplicas", func(minimum *schema) { minimum.Default = new(toJSON(defaulted.Spec.MinReplicas)) })

	require(s, ".maxReplicas", "self.maxReplicas >= self.minReplicas", "must be greater than or equal to minReplicas")
	require(s, ".metrics", "self.minReplicas > 0 || has(self.metrics) && self.metrics.exists(m, has(m.object) || has(m.external))",
		"must have an Object or External metric if minReplicas is 0")
	edit(s, "scaleTargetRef", func(ref *schema) {
		require(ref, ".apiVersion", "self.kind == 'ReplicationController' || has(self.apiVersion) && self.apiVersion.matches('^[^/]+/[^/]*$')",
			"must have a group and a version, such as apps/v1")
	})
}

func metricRules(s *schema) {
	sources := []autoscalingv2.MetricSourceType{
		autoscalingv2.ResourceMetricSourceType, autoscalingv2.ContainerResourceMetricSourceType,
		autoscalingv2.PodsMetricSourceType, autoscalingv2.ObjectMetricSourceType, autoscalingv2.ExternalMetricSourceType,
	}
	oneOf(s, "type", sources...)
	for _, source := range sources {
		field := strings.ToLower(string(source[:1])) + string(source[1:])
		require(s, "."+field, fmt.Sprintf("has(self.%s) == (self.type == '%s')", field, source), "must be set if and only if type is "+string(source))
	}
}

func targetHasOneOf(fields ...string) func(*schema) {
	return func(s *schema) {
		edit(s, "target", func(target *schema) { target.OneOf = eachRequired(fields...) })
	}
}

func eachRequired(fields ...string) (choices []schema) {
	for _, field := range fields {
		choices = append(choices, schema{Required: []string{field}})
	}
	return choices
}

func require(s *schema, field, rule, message string) {
	s.XValidations = append(s.XValidations, apiextensionsv1.ValidationRule{FieldPath: field, Rule: rule, Message: message})
}

func between(s *schema, property string, least, most int32) {
	edit(s, property, func(number *schema) { number.Minimum, number.Maximum = new(float64(least)), new(float64(most)) })
}

func oneOf[T ~string](s *schema, property string, values ...T) {
	edit(s, property, func(text *schema) {
		for _, value := range values {
			text.Enum = append(text.Enum, toJSON(value))
		}
	})
}

func pathSegments(s *schema, properties ...string) {
	for _, property := range properties {
		edit(s, property, func(text *schema) { text.Pattern = `^[^/%]+$` })
	}
}

func toJSON[T any](value T) apiextensionsv1.JSON {
	text, err := json.Marshal(value)
	utilruntime.Must(err)
	return apiextensionsv1.JSON{Raw: text}
}
