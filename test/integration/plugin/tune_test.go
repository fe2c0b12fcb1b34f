package plugin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// burstyDays is six days of CPU that doubles for ten minutes in every hour, which only looking ahead can meet.
func burstyDays() string {
	rows := []string{"time,cpu"}
	for minute := 0; minute <= 6*24*60; minute += 10 {
		cores := 1
		if minute%60 == 0 {
			cores *= 2
		}
		rows = append(rows, fmt.Sprintf("%dm,%d", minute, cores))
	}
	return strings.Join(rows, "\n")
}

func TestTuneALiveHPAThatStockRuns(t *testing.T) {
	s := newSpace(t)
	s.web(2, "")
	s.autoscale(fixture.CPU(91), bounds(1, 200), func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.Behavior = nil })
	hpas := shared.Client.AutoscalingV2().HorizontalPodAutoscalers(s.name)
	hpa := must(hpas.Get(t.Context(), "web", metav1.GetOptions{}))(t)
	hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.AbleToScale, Status: "True"}}
	hpa = must(hpas.UpdateStatus(t.Context(), hpa, metav1.UpdateOptions{FieldManager: "kube-controller-manager"}))(t)
	tune := []string{"tune", "web", "-n", s.name, "--load", writeFile(t, "load.csv", burstyDays()), "--startup=2m", "-o=yaml"}

	t.Log("The controller's name shows that looking ahead would be ignored, so it only says what the label would gain.")
	plain := kubectlHPA(t, tune...)
	if plain.exit != 0 || strings.Contains(plain.stdout, annotations.Prefix) {
		t.Errorf("it fails, or suggests what stock ignores: %+v", plain)
	}
	_, offer, _ := strings.Cut(plain.stderr, "the label "+served.Label+", it could look ahead: ")
	gain, _, _ := strings.Cut(offer, " Add --stock=false")
	wantText(t, gain, "time overloaded -")

	t.Log("The manifest that gains that has the label.")
	tuned := kubectlHPA(t, slices.Concat(tune, []string{"--stock=false"})...)
	wantText(t, tuned.stdout, annotations.LookAheadSeconds, served.Label+`: "true"`)
	wantText(t, tuned.stderr, gain)

	t.Log("It has written nothing, and what it prints can be applied.")
	if now := must(hpas.Get(t.Context(), "web", metav1.GetOptions{}))(t); now.ResourceVersion != hpa.ResourceVersion {
		t.Errorf("the HPA has changed to %+v", now)
	}
	wantText(t, run(t, nil, "kubectl", "apply", "-f", writeFile(t, "tuned.yaml", tuned.stdout)).stdout, "web configured")
}

func TestApplyingATunedHPAChangesNothingElse(t *testing.T) {
	s := newSpace(t)
	s.web(2, "")
	apply := func(manifest string) *autoscalingv2.HorizontalPodAutoscaler {
		if r := run(t, nil, "kubectl", "apply", "-n", s.name, "-f", writeFile(t, "hpa.yaml", manifest)); r.exit != 0 || r.stderr != "" {
			t.Fatalf("%+v for\n%s", r, manifest)
		}
		return must(shared.Client.AutoscalingV2().HorizontalPodAutoscalers(s.name).Get(t.Context(), "web", metav1.GetOptions{}))(t)
	}
	before := apply(`
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: web
  labels: {team: shop}
  annotations: {note: "12"}
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: release, uid: "1"}]
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 200, targetCPUUtilizationPercentage: 20}
`)
	tuned := kubectlHPA(t, "tune", "web", "-n", s.name, "--load", writeFile(t, "load.csv", burstyDays()), "--stock", "--least=cost", "-o=yaml")
	wantText(t, tuned.stderr, "Tuned web with")
	after := apply(tuned.stdout)

	want := before.DeepCopy()
	want.Spec.Metrics, want.Spec.Behavior = after.Spec.Metrics, after.Spec.Behavior
	want.Annotations[corev1.LastAppliedConfigAnnotation] = after.Annotations[corev1.LastAppliedConfigAnnotation]
	if diff := cmp.Diff(want, after, cmpopts.IgnoreFields(metav1.ObjectMeta{}, "ResourceVersion", "Generation", "ManagedFields")); diff != "" {
		t.Error(diff)
	}
	wantText(t, tuned.stdout, fmt.Sprintln("averageUtilization:", *after.Spec.Metrics[0].Resource.Target.AverageUtilization), "!averageUtilization: 20\n")
}
