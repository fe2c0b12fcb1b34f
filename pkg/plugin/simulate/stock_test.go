package simulate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/podautoscaler"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/internal/stockmetrics"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/virtual"
	"github.com/kube-hpa/kube-hpa/test/virtual/stockapi"
)

func (w *world) podMetrics(string, string) (items []metricsv1beta1.PodMetrics, _ error) {
	usage, err := w.Usage(context.Background(), "", "")
	for name, pod := range usage {
		used := corev1.ResourceList{}
		for kind, amount := range pod.Containers[0].Usage {
			used[corev1.ResourceName(kind)] = resource.MustParse(amount.Milli.String() + "m")
		}
		items = append(items, metricsv1beta1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Timestamp: metav1.NewTime(w.sampled()), Containers: []metricsv1beta1.ContainerMetrics{{Name: "app", Usage: used}},
		})
	}
	return items, err
}

func (w *world) adapter(_ string, m *decision.Metric) ([]metricsapi.Value, error) {
	metric := m.Name
	i := slices.IndexFunc(w.sources, func(s source) bool { return s.column == metric })
	return w.Values(context.Background(), "", "", &decision.Metric{Name: metric, Type: w.sources[i].spec.Type})
}

// controlByStock returns the rescales of Kubernetes' own controller.
func (c *trial) controlByStock() (rescales []string) {
	w := c.newWorld()
	pods, hpas := stockapi.NewPodInformer(w.Cluster), stockapi.NewHPAInformer(w.Cluster)
	defer virtual.Run(logr.Discard(), pods.RunWithContext)()
	defer virtual.Run(logr.Discard(), hpas.RunWithContext)()
	defer virtual.Run(logr.Discard(), func(ctx context.Context) {
		client, metrics := stockapi.Client{Cluster: w.Cluster}, stockmetrics.Answers{Usage: w.podMetrics, Values: w.adapter}
		// On a real clock a sync comes a little more than a period after the last, which decides at the edge of a window.
		const period = 15*time.Second + time.Microsecond
		podautoscaler.NewHorizontalController(ctx, client, w.Cluster, client, virtual.Mapper, metrics.Client(),
			hpas, pods, period, 5*time.Minute, 0.1, 5*time.Minute, 30*time.Second).Run(ctx, 1)
	})()
	w.play(func(now time.Time) {
		if replicas := int(*w.Deployments.Get("default", "web").Spec.Replicas); replicas != len(w.pods) {
			rescales = append(rescales, fmt.Sprintf("%s %d>%d", now.Sub(bubbleStart), len(w.pods), replicas))
		}
	})
	return rescales
}

func TestSameRescalesAsStocksController(t *testing.T) {
	// Stock asks its informers, which have started already, for another resync period, and they warn of that.
	klog.SetLogger(logr.Discard())
	defer klog.ClearLogger()
	differing := 0
	rapid.Check(t, func(r *rapid.T) {
		c := drawTrial(r)
		if b := c.hpa.Spec.Behavior; b != nil {
			b.SyncPeriodSeconds = nil
			for _, rules := range []*autoscalingv2.HPAScalingRules{b.ScaleUp, b.ScaleDown} {
				if percent := rapid.SampledFrom([]int32{0, 0, 10, 30, 70}).Draw(r, "percent"); percent > 0 {
					period := rapid.SampledFrom([]int32{15, 60, 300}).Draw(r, "per")
					rules.Policies = append(rules.Policies, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: percent, PeriodSeconds: period})
				}
			}
		}
		replayed := func(flags ...string) (rescales []string) {
			manifest, load := c.files()
			simulated, err := simulate(t, manifest, load, append(flags, "--startup", c.startup.String(), "--metric-delay", c.delay.String())...)
			if err != nil {
				r.Fatal(err)
			}
			for _, rescale := range simulated.Runs[0].Rescales {
				rescales = append(rescales, fmt.Sprintf("%s %d>%d", rescale.Time.Sub(bubbleStart), rescale.From, rescale.To))
			}
			return rescales
		}
		var want []string
		synctest.Test(t, func(*testing.T) { want = c.controlByStock() })
		if diff := cmp.Diff(want, replayed("--stock")); diff != "" {
			manifest, load := c.files()
			r.Fatalf("%s\n%s\n(-stock's controller +simulate --stock):\n%s", manifest, load, diff)
		}
		c.hpa.Annotations = nil
		if !slices.Equal(want, replayed()) {
			differing++
		}
	})
	if differing == 0 {
		t.Error("no generated load met a rule in which stock differs")
	}
	t.Log(differing, "loads meet a rule in which stock differs")
}

func TestStockRoundsAsItsControllerDoes(t *testing.T) {
	// 25 pods at 28% need exactly 14.
	for flag, want := range map[string]int32{"--stock=false": 14, "--stock": 15} {
		r, err := simulate(t, hpa("", cpu)+deployment, "time,cpu\n0s,7\n5m1s,7\n", "--replicas=25", flag)
		if err != nil || r.Runs[0].Rescales[0].To != want {
			t.Errorf("%s: want %d, got %v and %+v", flag, want, err, r.Runs)
		}
	}
}

func TestStockSaysWhatItLacks(t *testing.T) {
	load := write(t, "load.csv", step)
	tolerant := hpa("behavior: {scaleUp: {tolerance: '2'}}", cpu) + deployment
	stdout, notes, err := executeWithNotes(t, tolerant, "-f=-", "--load", load, "--kube-version=1.34")
	if err != nil || !strings.Contains(notes, "spec.behavior.scaleUp.tolerance is left out") || !strings.Contains(stdout, "those of stock Kubernetes 1.34") {
		t.Errorf("got %v, %q and %q", err, notes, stdout)
	}
	if _, err := execute(t, tolerant, "-f=-", "--load", load, "--kube-version=1.30"); err == nil || !strings.Contains(err.Error(), "has no field") {
		t.Errorf("got %v", err)
	}
}
