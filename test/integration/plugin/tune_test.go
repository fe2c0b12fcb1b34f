package plugin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/annotations"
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

	t.Log("The controller's name shows that looking ahead would be ignored, unless the user knows better.")
	tuned := kubectlHPA(t, slices.Concat(tune, []string{"--stock=false"})...)
	wantText(t, tuned.stdout, annotations.LookAheadSeconds)
	if r := kubectlHPA(t, tune...); r.exit != 0 || strings.Contains(r.stdout, annotations.Prefix) {
		t.Errorf("it fails, or suggests what stock ignores: %+v", r)
	}

	t.Log("It has written nothing, and what it prints can be applied.")
	if now := must(hpas.Get(t.Context(), "web", metav1.GetOptions{}))(t); now.ResourceVersion != hpa.ResourceVersion {
		t.Errorf("the HPA has changed to %+v", now)
	}
	wantText(t, run(t, nil, "kubectl", "apply", "-f", writeFile(t, "tuned.yaml", tuned.stdout)).stdout, "web configured")
}
