package replay

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const day = 24 * time.Hour

// noisy returns an HPA at 70% of one core, on a load with a daily wave, an hourly burst, noise and some failures.
func noisy(t testing.TB, manifest string, length, step time.Duration, cores float64) *Scenario {
	hpa := &hpav2.HorizontalPodAutoscaler{Spec: fixture.Spec("web", fixture.CPU(70))}
	hpa.Spec.MaxReplicas = MaxPods
	if err := yaml.UnmarshalStrict([]byte(manifest), hpa); err != nil {
		t.Fatal(err)
	}
	install.Scheme.Default(hpa)

	l := &load.Load{Start: time.Date(2026, 3, 2, 0, 0, 7, 0, time.UTC)}
	var demand []load.Value
	random := rand.New(rand.NewPCG(1, 2))
	for at := time.Duration(0); at <= length; at += step {
		level := 1 + 0.4*math.Sin(2*math.Pi*at.Hours()/24) + 0.1*random.Float64()
		if at%time.Hour < 10*time.Minute {
			level *= 1.6
		}
		value := load.Value{Milli: int64(1000 * cores * level)}
		if random.IntN(200) == 0 {
			value = load.Value{Failed: true}
		}
		l.Offsets, demand = append(l.Offsets, at), append(demand, value)
	}
	config := scaling.DefaultConfig()
	settings := config.Settings(hpa, l.Start)
	metric := Metric{Metric: &settings.Spec.Metrics[0], Demand: demand, Request: exact.Of(1000), Limit: 1000, Delay: 40 * time.Second}
	return &Scenario{Config: &config, Settings: settings, Load: l, Metrics: []Metric{metric}, Replicas: int32(cores), Startup: 100 * time.Second}
}

func TestSkippingSyncsChangesNothing(t *testing.T) {
	for _, manifest := range []string{
		`{}`,
		`spec: {minReplicas: 25, maxReplicas: 45}`,
		`spec: {behavior: {scaleUp: {stabilizationWindowSeconds: 50, tolerance: 0}, scaleDown: {stabilizationWindowSeconds: 1000}}}`,
		`spec: {behavior: {scaleUp: {policies: [{type: Pods, value: 2, periodSeconds: 40}]}, scaleDown: {policies: [{type: Percent, value: 5, periodSeconds: 100}]}}}`,
		`metadata: {annotations: {kube-hpa.io/look-ahead-seconds: "100"}}`,
		`metadata: {annotations: {kube-hpa.io/warm-up-seconds: "250"}}`,
		`metadata: {annotations: {kube-hpa.io/schedules: '[{name: lunch, cron: "7 12 * * *", for: 95m, minReplicas: 60}]'}}`,
	} {
		s := noisy(t, manifest, 4*day, 130*time.Second, 20)
		skipping, thorough := s.Start(), s.Start()
		skipped := 0
		for at := time.Duration(0); at <= s.Load.Length(); at += s.Config.SyncPeriod {
			thorough.standsFor = 0
			for _, r := range []*Replay{skipping, thorough} {
				if err := r.Until(t.Context(), at); err != nil {
					t.Fatal(err)
				}
			}
			if skipping.decidedAt < thorough.decidedAt {
				skipped++
			}
		}
		if got, want := skipping.workload.steps, thorough.workload.steps; !slices.Equal(got, want) || len(want) < 100 {
			t.Errorf("%s: the pods differ, with %d and %d steps", manifest, len(got), len(want))
		}
		if skipped == 0 && manifest == `{}` {
			t.Error("no sync was left out")
		}
	}
}

func TestWhatHoldsTheCountUp(t *testing.T) {
	const always = `'[{name: always, cron: "0 0 * * *", for: 24h, minReplicas: 90}]'`
	for want, manifest := range map[Holder]string{
		Target:      `{}`,
		MinReplicas: `spec: {minReplicas: 90}`,
		Schedule:    `metadata: {annotations: {kube-hpa.io/schedules: ` + always + `}}`,
		Window:      `spec: {behavior: {scaleDown: {stabilizationWindowSeconds: 3600}}}`,
		Policy:      `spec: {behavior: {scaleDown: {stabilizationWindowSeconds: 0, selectPolicy: Disabled}}}`,
	} {
		run, err := noisy(t, manifest, 2*day, time.Minute, 20).Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		later := run.From(day)
		hours, sum := later.HeldUp(), 0.0
		for _, held := range hours {
			sum += held
		}
		if all := later.Summary().ReplicaHours; hours[want] < all/2 || math.Abs(sum-all) > 1e-6 {
			t.Errorf("%s: got %v of %v replica-hours", want, hours, all)
		}
	}
}

func BenchmarkTwoWeeks(b *testing.B) {
	for _, c := range []struct {
		name, manifest string
		pods           float64
	}{
		{"default", `{}`, 20},
		{"default", `{}`, 500},
		{"behavior", `spec: {behavior: {scaleDown: {stabilizationWindowSeconds: 60, tolerance: 0.02}}}`, 20},
		{"look-ahead", `metadata: {annotations: {kube-hpa.io/look-ahead-seconds: "120"}}`, 20},
	} {
		b.Run(fmt.Sprint(c.name, "/pods=", c.pods), func(b *testing.B) {
			s := noisy(b, c.manifest, 14*day, time.Minute, 0.7*c.pods)
			b.ReportAllocs()
			for b.Loop() {
				if err := s.Start().Until(b.Context(), s.Load.Length()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
