package plugin

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/annotations"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// burstyDays is eight days of CPU that doubles for ten minutes in every fourth hour, which only looking ahead can meet.
func burstyDays() string {
	rows := []string{"time,cpu"}
	for minute := 0; minute <= 8*24*60; minute += 10 {
		cores := 3 + math.Sin(2*math.Pi*float64(minute)/(24*60))
		if minute%240 == 0 {
			cores *= 2
		}
		rows = append(rows, fmt.Sprintf("%dm,%.3f", minute, cores))
	}
	return strings.Join(rows, "\n")
}

func TestTuneALiveHPAThatStockRuns(t *testing.T) {
	s := newSpace(t)
	s.web(2, "")
	s.autoscale(fixture.CPU(91), bounds(1, 200))
	hpas := shared.Client.AutoscalingV2().HorizontalPodAutoscalers(s.name)
	hpa := must(hpas.Get(t.Context(), "web", metav1.GetOptions{}))(t)
	hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.AbleToScale, Status: "True"}}
	hpa = must(hpas.UpdateStatus(t.Context(), hpa, metav1.UpdateOptions{FieldManager: "kube-controller-manager"}))(t)
	tune := []string{"tune", "web", "-n", s.name, "--load", writeFile(t, "load.csv", burstyDays()), "--startup=2m", "-o=yaml"}

	t.Log("The controller's name shows that looking ahead would be ignored, unless the user knows better.")
	wantText(t, kubectlHPA(t, slices.Concat(tune, []string{"--stock=false"})...).stdout, annotations.LookAheadSeconds)
	tuned := kubectlHPA(t, tune...)
	wantText(t, tuned.stderr, "Tuned web with")
	if strings.Contains(tuned.stdout, annotations.Prefix) {
		t.Errorf("it suggests what stock ignores:\n%s", tuned.stdout)
	}

	t.Log("It has written nothing, and what it prints can be applied.")
	if now := must(hpas.Get(t.Context(), "web", metav1.GetOptions{}))(t); now.ResourceVersion != hpa.ResourceVersion {
		t.Errorf("the HPA has changed to %+v", now)
	}
	wantText(t, run(t, nil, "kubectl", "apply", "-f", writeFile(t, "tuned.yaml", tuned.stdout)).stdout, "web configured")
}
