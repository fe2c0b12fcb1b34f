package horizontalpodautoscaler

import (
	stdcmp "cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
)

// manifest has YAML for each part, and an empty part takes a default that draws no finding.
type manifest struct{ version, annotations, ref, spec string }

func (m manifest) decode(t *testing.T) runtime.Object {
	t.Helper()
	obj, err := runtime.Decode(install.Codecs.UniversalDeserializer(), fmt.Appendf(nil, `apiVersion: autoscaling/%s
kind: HorizontalPodAutoscaler
metadata: {generateName: web-, annotations: {%s}}
spec: {scaleTargetRef: {name: web, %s}, maxReplicas: 10, %s}`, stdcmp.Or(m.version, "v2"), m.annotations, stdcmp.Or(m.ref, "apiVersion: apps/v1, kind: Deployment"), m.spec))
	if err != nil {
		t.Fatal(err)
	}
	return obj
}

func objectMetric(described, target string) string {
	return fmt.Sprintf("metrics: [{type: Object, object: {metric: {name: rps}, describedObject: {name: web, %s}, target: {%s}}}]", described, target)
}

func schedule(fields string) string {
	return fmt.Sprintf(`kube-hpa.io/schedules: "[{name: a, for: 1h, %s}]"`, fields)
}

func TestCheck(t *testing.T) {
	const service = "apiVersion: v1, kind: Service"
	for name, tc := range map[string]struct {
		manifest
		// want has a part of each finding.
		want []string
	}{
		"plain":                {},
		"plain in v1":          {manifest: manifest{version: "v1"}},
		"fields need no gate":  {manifest{spec: "selectionStrategy: Owner"}, []string{"error: spec.selectionStrategy: Unsupported value"}},
		"stock's rules":        {manifest{spec: "minReplicas: 11"}, []string{"error: spec.maxReplicas: Invalid value"}},
		"an old version":       {manifest: manifest{ref: "apiVersion: apps/v1beta1, kind: Deployment"}},
		"a kind in lower case": {manifest: manifest{ref: "apiVersion: apps/v1, kind: statefulset"}},
		"a custom kind":        {manifest: manifest{ref: "apiVersion: example.com/v1, kind: Statefulset"}},
		"a removed group": {
			manifest{ref: "apiVersion: extensions/v1beta1, kind: Deployment"},
			[]string{"spec.scaleTargetRef.apiVersion: the group extensions is no longer served, so the object will never be found; use apps/v1"},
		},
		"a removed group in a metric": {
			manifest{spec: objectMetric("apiVersion: extensions/v1beta1, kind: Ingress", "type: Value, value: 1")}, []string{"use networking.k8s.io/v1"},
		},
		"a kind in mixed case": {
			manifest{ref: "apiVersion: apps/v1, kind: Statefulset"},
			[]string{`spec.scaleTargetRef.kind: "Statefulset" matches no kind, so the target will never be found; write StatefulSet`},
		},
		"a plural":             {manifest{version: "v1", ref: "apiVersion: apps/v1, kind: deployments"}, []string{"write Deployment"}},
		"a kind without scale": {manifest{ref: "apiVersion: apps/v1, kind: DaemonSet"}, []string{"those are Deployment, ReplicaSet, StatefulSet"}},
		"an Object target without its field": {
			manifest{spec: objectMetric(service, "type: Value, averageValue: 1")},
			[]string{"spec.metrics[0].object.target.type: Value needs the field value, so this metric will never be valid"},
		},
		"an Object utilization": {
			manifest{spec: objectMetric(service, "type: Utilization, averageUtilization: 1, value: 1")}, []string{"has no Utilization"},
		},
		"a Resource target without its field": {
			manifest{spec: "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageValue: 80}}}]"},
			[]string{"spec.metrics[0].resource.target.type: Utilization needs the field averageUtilization; the type is ignored"},
		},
		"a large target":    {manifest: manifest{spec: objectMetric(service, `type: Value, value: "9e99"`)}},
		"a huge target":     {manifest{spec: objectMetric(service, `type: Value, value: "1e999999999"`)}, []string{"error: spec.metrics[0].object.target.value"}},
		"a huge tolerance":  {manifest{spec: `behavior: {scaleUp: {tolerance: "-1e999999999"}}`}, []string{"error: spec.behavior.scaleUp.tolerance"}},
		"zero, at any size": {manifest: manifest{spec: `behavior: {scaleUp: {tolerance: "0e999999999"}, scaleDown: {tolerance: "0e-999999999"}}`}},
		"good annotations": {manifest: manifest{
			annotations: `kube-hpa.io/sync-period-seconds: "30", kube-hpa.io/paused: "True", kube-hpa.io/fallback-replicas: "10"`,
			spec:        "behavior: {syncPeriodSeconds: 30}",
		}},
		"a bad annotation": {
			manifest{annotations: `kube-hpa.io/sync-period-seconds: "30s\n"`},
			[]string{`error: metadata.annotations[kube-hpa.io/sync-period-seconds]: Invalid value: "30s\n": must be a whole number from 1 to 3600`},
		},
		"an unknown annotation": {manifest{annotations: `kube-hpa.io/pause: "true"`}, []string{"[kube-hpa.io/pause]: unknown"}},
		"fields that disagree": {
			manifest{
				annotations: `kube-hpa.io/selection-strategy: OwnerReferences, kube-hpa.io/sync-period-seconds: "1"`,
				spec:        "selectionStrategy: LabelSelector, behavior: {syncPeriodSeconds: 30}",
			},
			[]string{"OwnerReferences is ignored, because spec.selectionStrategy is LabelSelector", "1 is ignored, because spec.behavior.syncPeriodSeconds is 30"},
		},
		"a short period":            {manifest{annotations: `kube-hpa.io/sync-period-seconds: "1"`}, []string{"[kube-hpa.io/sync-period-seconds]: 1s gains little"}},
		"a long period":             {manifest{annotations: `kube-hpa.io/sync-period-seconds: "301"`}, []string{"scaleDown stabilization window of 300s"}},
		"a delay alone":             {manifest{annotations: `kube-hpa.io/fallback-after-seconds: "0"`}, []string{"no effect without kube-hpa.io/fallback-replicas"}},
		"a fallback above max":      {manifest{annotations: `kube-hpa.io/fallback-replicas: "11"`}, []string{"a fallback stops at 10"}},
		"a pause that is over":      {manifest{annotations: `kube-hpa.io/paused: "2001-01-01T00:00:00Z"`}, []string{"is in the past"}},
		"a good schedule":           {manifest: manifest{annotations: schedule("cron: '@daily', minReplicas: 20, maxReplicas: 30") + `, kube-hpa.io/fallback-replicas: "30"`}},
		"a bad schedule":            {manifest{annotations: schedule("cron: '0 0 30 2 *', minReplicas: 2")}, []string{`entry 1: cron "0 0 30 2 *" never comes`}},
		"a schedule above max":      {manifest{annotations: schedule("cron: '@daily', minReplicas: 11")}, []string{"stops at the maximum of 10"}},
		"a schedule to zero on CPU": {manifest{annotations: schedule("cron: '@daily', minReplicas: 0")}, []string{"counts as 1"}},
		"an event that is over":     {manifest{annotations: schedule("from: 2001-01-01T00:00:00Z, minReplicas: 2")}, []string{`entry "a" is in the past`}},
		"a zone alone":              {manifest{annotations: "kube-hpa.io/time-zone: Asia/Tokyo"}, []string{"no effect without kube-hpa.io/schedules"}},
		"a warm-up on CPU":          {manifest: manifest{annotations: `kube-hpa.io/warm-up-seconds: "60"`}},
		"a warm-up without pods": {
			manifest{annotations: `kube-hpa.io/warm-up-seconds: "60"`, spec: objectMetric(service, "type: Value, value: 1")}, []string{"no effect without a Resource"},
		},
		"v1 annotations in v1": {manifest: manifest{version: "v1", annotations: `autoscaling.alpha.kubernetes.io/sync-period-seconds: "30"`}},
		"v1 annotations in v2": {
			manifest{annotations: `autoscaling.alpha.kubernetes.io/sync-period-seconds: "30", autoscaling.alpha.kubernetes.io/behavior: "{}"`},
			[]string{"/behavior]: discarded", "use spec.behavior.syncPeriodSeconds or the annotation kube-hpa.io/sync-period-seconds"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			obj := tc.decode(t)
			findings, err := Check(obj)
			if err != nil {
				t.Fatal(err)
			}
			got := findings.Warnings
			for _, err := range findings.Errors {
				got = append(got, "error: "+err.Error())
			}
			mentions := cmp.Comparer(func(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) })
			if diff := cmp.Diff(tc.want, got, mentions); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(fmt.Sprint(tc.decode(t)), fmt.Sprint(obj)); diff != "" {
				t.Errorf("Check changed its argument:\n%s", diff)
			}
		})
	}
}

func TestCheckRefusesWhatItCannotRead(t *testing.T) {
	for _, obj := range []runtime.Object{
		&autoscalingv2.HorizontalPodAutoscaler{},
		manifest{version: "v1", annotations: "autoscaling.alpha.kubernetes.io/sync-period-seconds: soon"}.decode(t),
	} {
		if findings, err := Check(obj); err == nil {
			t.Errorf("%T: got %v, want an error", obj, findings)
		}
	}
}
