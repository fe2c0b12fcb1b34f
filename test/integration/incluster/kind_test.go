package incluster

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	registry "github.com/kube-hpa/kube-hpa/pkg/apiserver/registry/autoscaling/horizontalpodautoscaler"
)

// nativeSpec returns the spec that the native kind would store, or nil if it would refuse the manifest.
func nativeSpec(t *testing.T, text string) *hpav2.HorizontalPodAutoscalerSpec {
	hpa := &hpav2.HorizontalPodAutoscaler{}
	if yaml.UnmarshalStrict([]byte(text), hpa) != nil || len(must(registry.Check(hpa))(t).Errors) > 0 {
		return nil
	}
	install.Scheme.Default(hpa)
	return &hpa.Spec
}

func TestSchemaAgreesWithTheNativeKind(t *testing.T) {
	with := func(lines ...string) []string { return append([]string{webTarget, upToFifty}, lines...) }
	metric := func(text string) []string { return with("metrics: [" + text + "]") }
	cpu := func(target string) []string {
		return metric("{type: Resource, resource: {name: cpu, target: " + target + "}}")
	}
	scaleUp := func(rules string) []string { return with("behavior: {scaleUp: " + rules + "}") }
	// A case with neither text is valid.
	for name, c := range map[string]struct {
		spec               []string
		refusal, condition string
	}{
		"omitted defaults":      {spec: with()},
		"nulls":                 {spec: with("minReplicas:", "metrics:", "behavior:")},
		"no metrics":            {spec: with("metrics: []")},
		"empty behavior":        {spec: with("behavior: {}")},
		"empty rules":           {spec: scaleUp("{}")},
		"plain tolerance":       {spec: scaleUp("{tolerance: 0.05}")},
		"no tolerance":          {spec: scaleUp("{tolerance: 0}")},
		"quoted tolerance":      {spec: scaleUp(`{tolerance: "0.05"}`)},
		"added fields":          {spec: with("selectionStrategy: OwnerReferences", "behavior: {syncPeriodSeconds: 3600}")},
		"limits of the rules":   {spec: scaleUp("{stabilizationWindowSeconds: 3600, selectPolicy: Disabled, policies: [{type: Percent, value: 1, periodSeconds: 1800}]}")},
		"fraction":              {spec: with(perReplica("queue", "1.5"))},
		"spaces in a quantity":  {spec: with(perReplica("queue", `" 500m "`))},
		"exponent":              {spec: with(perReplica("queue", `"+1E3"`))},
		"binary unit":           {spec: cpu("{type: AverageValue, averageValue: .5Gi}")},
		"type of another field": {spec: cpu("{type: Value, averageUtilization: 50}")},
		"zero":                  {spec: with("minReplicas: 0", perReplica("queue", "1"))},
		"core kind":             {spec: []string{"scaleTargetRef: {kind: ReplicationController, name: web}", upToFifty}},
		"hash in a selector": {spec: metric(`{type: Pods, pods: {metric: {name: rps, selector: {matchLabels: {commit: "1e-99999"}}},
			target: {type: AverageValue, averageValue: 1}}}`)},
		"both values of an object": {spec: metric(`{type: Object, object: {describedObject: {kind: Service, name: front}, metric: {name: hits},
			target: {type: Value, value: 1, averageValue: 1}}}`)},

		"no maximum":           {spec: []string{webTarget}, refusal: "spec.maxReplicas: Required"},
		"minimum over it":      {spec: with("minReplicas: 51"), refusal: "greater than or equal to minReplicas"},
		"zero on CPU":          {spec: with("minReplicas: 0"), refusal: "Object or External"},
		"no group":             {spec: []string{"scaleTargetRef: {kind: Deployment, name: web}", upToFifty}, refusal: "such as apps/v1"},
		"slash in a name":      {spec: with(perReplica("a/b", "1")), refusal: "metric.name"},
		"misspelt field":       {spec: with("minReplica: 2"), refusal: "minReplica"},
		"unknown strategy":     {spec: with("selectionStrategy: Owner"), refusal: "OwnerReferences"},
		"long period":          {spec: with("behavior: {syncPeriodSeconds: 3601}"), refusal: "3600"},
		"long window":          {spec: scaleUp("{stabilizationWindowSeconds: 3601}"), refusal: "3600"},
		"long policy":          {spec: scaleUp("{policies: [{type: Pods, value: 1, periodSeconds: 1801}]}"), refusal: "1800"},
		"no policy":            {spec: scaleUp("{policies: []}"), refusal: "policies"},
		"negative tolerance":   {spec: scaleUp("{tolerance: -0.1}"), refusal: "tolerance"},
		"percent sign":         {spec: scaleUp("{tolerance: 5%}"), refusal: "tolerance"},
		"source of wrong type": {spec: metric("{type: Pods, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}"), refusal: "type is Pods"},
		"no target value":      {spec: cpu("{type: Utilization}"), refusal: "averageUtilization"},
		"two target values":    {spec: cpu("{type: Utilization, averageUtilization: 50, averageValue: 1}"), refusal: "target"},
		"target of zero":       {spec: with(perReplica("queue", "0")), refusal: "averageValue"},

		"quoted zero":       {spec: with(perReplica("queue", `"0"`)), refusal: "averageValue: Invalid value: \"0\""},
		"huge quantity":     {spec: with(perReplica("queue", `"1e999999999"`)), condition: "must be less than 1e100"},
		"list for quantity": {spec: scaleUp("{tolerance: [1]}"), condition: "quantities must match"},
		"container's name": {spec: metric("{type: ContainerResource, containerResource: {name: cpu, container: App, target: {type: Utilization, averageUtilization: 50}}}"),
			condition: "containerResource.container"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t, shared)
			text := strings.ReplaceAll(manifest(custom, "web", c.spec...), "\t", "  ")
			want := nativeSpec(t, strings.Replace(text, custom, native, 1))
			if valid := c.refusal+c.condition == ""; valid != (want != nil) {
				t.Fatalf("the native kind does not agree that valid is %t", valid)
			}
			_, err := s.try(text, "apply", "--filename=-")
			if c.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), c.refusal) {
					t.Errorf("want a refusal with %q, got %v", c.refusal, err)
				}
				return
			}
			clustertest.Must(t, err)
			defer s.kubectl("delete", "khpa", "web")
			if c.condition != "" {
				s.expect(active, "False InvalidSpec", c.condition)
				return
			}
			got := must(must(customkind.NewClient(s.Config))(t).HorizontalPodAutoscalers(s.name).Get(t.Context(), "web", metav1.GetOptions{}))(t)
			if diff := cmp.Diff(*want, got.Spec); diff != "" {
				t.Errorf("the spec (-native +custom):\n%s", diff)
			}
		})
	}
}

func TestUnusableObjectStopsNoOther(t *testing.T) {
	t.Parallel()
	options := controlPlane()
	options.Controller = &localcluster.ControllerOptions{Flags: []string{quickPeriod, noElection}}
	s := newSpace(t, clustertest.Start(t, options))
	s.web(1, "3")
	s.apply(manifest(custom, "bad", webTarget, upToFifty, atOnce, perReplica("queue", `"1e-999999999"`)))
	s.apply(onQueue(custom, atOnce))
	s.expect(replicas, "<3>")
	s.expect(get("khpa/bad", "{.status.conditions[*].message}"), "the spec is invalid: the exponent of a quantity has too many digits")
	s.expect([]string{"events", "--for=khpa/bad"}, "InvalidSpec")

	t.Log("A new controller finds that spec, and such a quantity in the other's status.")
	s.expect(get("khpa/web", "{.status.currentMetrics[0].external.current}"), "averageValue")
	s.Controller.Kill()
	s.kubectl("patch", "khpa", "web", "--subresource=status", "--type=json", "--patch",
		`[{"op": "replace", "path": "/status/currentMetrics/0/external/current/averageValue", "value": "1e-999999999"}]`)
	s.setQueue("4")
	clustertest.Must(t, s.Controller.Restart(t.Context()))
	s.expect(replicas, "<4>")

	t.Log("The spec is mended.")
	s.kubectl("delete", "khpa", "web")
	s.apply(manifest(custom, "bad", webTarget, upToFifty, atOnce, perReplica("queue", "0.5")))
	s.expect(replicas, "<8>")
	s.expect(get("khpa/bad", "{.status.conditions[*].reason}"), "ValidMetricFound")
}

func TestColumnsAreThoseOfTheNativeKind(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(3, "3")
	s.apply(onQueue(custom))
	s.expect([]string{"get", "khpa"}, "NAME REFERENCE TARGETS MINPODS MAXPODS REPLICAS AGE web Deployment/web 1/1 (avg) 1 50 3 ")
	wide := []string{"get", "khpa", "--output=wide"}
	s.expect(wide, "AGE SELECTION PERIOD DECISION PAUSED FALLBACK", "LabelSelector <default> WithinTolerance false <none>")

	// This changes nothing else in the status.
	s.kubectl("annotate", "khpa", "web", "kube-hpa.io/fallback-replicas=7")
	s.expect(wide, "false 7 after 180s")

	for _, name := range []string{"hpa", "horizontalpodautoscaler", "horizontalpodautoscalers"} {
		if found := s.kubectl("get", name, "--output=name"); found != "" {
			t.Errorf("kubectl get %s does not mean the native kind: %s", name, found)
		}
	}
}

func TestControllerTouchesOnlyTheStatus(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(1, "2")
	s.apply(onQueue(custom, "behavior: {scaleUp: {tolerance: 0.05}}"))
	applied := get("khpa/web", `{.metadata.generation} {.spec} {.metadata.managedFields[?(@.manager=="kubectl")].fieldsV1}`)
	before := s.kubectl(applied...)
	s.expect(get("khpa/web", "{.status.observedGeneration} {.status.currentReplicas}"), "1 2")
	if after := s.kubectl(applied...); after != before || !strings.Contains(after, "f:tolerance") {
		t.Errorf("the applied fields were\n%s\nand are\n%s", before, after)
	}
	if owned := s.kubectl(get("khpa/web", `{.metadata.managedFields[?(@.manager!="kubectl")].fieldsV1}`)...); strings.Contains(owned, "f:spec") {
		t.Errorf("the controller owns a part of the spec: %s", owned)
	}
	s.expect(get("events", "{.items[*].involvedObject.apiVersion}"), custom)
}
