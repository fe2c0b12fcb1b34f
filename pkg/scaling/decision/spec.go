package decision

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
)

// Defaults are the settings that apply to every HPA.
type Defaults struct {
	Tolerance               exact.Ratio
	DownscaleWindow         time.Duration
	CPUInitializationPeriod time.Duration
	InitialReadinessDelay   time.Duration
	// Algorithm is nil for KubeHPA. No controller sets it.
	Algorithm *Algorithm
}

// Spec is an HPA's spec with its defaults filled in and its quantities expanded.
type Spec struct {
	Defaults    *Defaults
	Algorithm   *Algorithm
	Min, Max    int32
	Metrics     []Metric
	Strategy    hpav2.SelectionStrategy
	HasBehavior bool
	Up, Down    Rules
	// DoublingPeriod is the time in which an HPA without a behavior may double its count once. Zero means at each sync.
	DoublingPeriod time.Duration

	// The rest comes from annotations. Pause is nil unless one is in force.
	Pause    *Pause
	Fallback Fallback
	// Scheduled is nil unless a schedule is active. Min and Max are then its bounds.
	Scheduled *calendar.Bounds
	// WarmUp and LookAhead are zero unless they are asked for.
	WarmUp, LookAhead time.Duration
	// TimeZone is nil for UTC.
	TimeZone *time.Location
	// LoadNotStored is why what look-ahead learns will not outlast the controller, if it will not.
	LoadNotStored string
	// Problems say which annotations are not applied as they are written, and why.
	Problems []string

	// Invalid is why the API server would have refused the spec, had it checked. There are then no Metrics.
	Invalid   string
	NativeHPA NativeHPA
}

// WritesCounts is false for an HPA that is paused, a dry run or invalid.
func (s *Spec) WritesCounts() bool {
	return s.Pause == nil && s.NativeHPA.Name == "" && s.Invalid == ""
}

// Pause is a time in which no count is written.
type Pause struct {
	// Until is zero for a pause without an end.
	Until time.Time
}

// Rules govern one direction of scaling.
type Rules struct {
	Tolerance exact.Ratio
	Window    time.Duration
	Select    autoscalingv2.ScalingPolicySelect
	Policies  []autoscalingv2.HPAScalingPolicy
}

// Metric is one of spec.metrics, whatever its source.
type Metric struct {
	Type      autoscalingv2.MetricSourceType
	Name      string
	Container string
	Selector  labels.Selector
	Object    *autoscalingv2.CrossVersionObjectReference
	// Source is nil for a metric that comes from a metrics API. It is for observers: no rule reads it.
	Source *source.Source

	TargetType autoscalingv2.MetricTargetType
	// Target is a percentage for a Utilization target, and in thousandths otherwise.
	Target exact.Int
	// BinaryTarget is set if the target is written in binary units.
	BinaryTarget bool

	// Problem says why the metric cannot be evaluated as it is written.
	Problem string
}

// NewSpec prepares spec for deciding. The strategy is passed apart because a feature gate may override it.
func NewSpec(spec *hpav2.HorizontalPodAutoscalerSpec, strategy hpav2.SelectionStrategy, defaults *Defaults) *Spec {
	s := &Spec{
		Defaults:  defaults,
		Algorithm: cmp.Or(defaults.Algorithm, KubeHPA),
		Min:       ptr.Deref(spec.MinReplicas, 1),
		Max:       spec.MaxReplicas,
		Metrics:   make([]Metric, len(spec.Metrics)),
		Strategy:  strategy,
		Up:        Rules{Tolerance: defaults.Tolerance},
		Down:      Rules{Tolerance: defaults.Tolerance, Window: defaults.DownscaleWindow},
	}
	for i := range spec.Metrics {
		s.Metrics[i] = newMetric(&spec.Metrics[i])
	}
	if behavior := spec.Behavior; behavior != nil {
		s.HasBehavior = true
		s.Down.Window = s.Down.Window.Truncate(time.Second)
		s.Up.override(behavior.ScaleUp)
		s.Down.override(behavior.ScaleDown)
	}
	return s
}

func (r *Rules) override(rules *autoscalingv2.HPAScalingRules) {
	if rules == nil {
		return
	}
	r.Select, r.Policies = ptr.Deref(rules.SelectPolicy, autoscalingv2.MaxChangePolicySelect), rules.Policies
	if rules.StabilizationWindowSeconds != nil {
		r.Window = seconds(*rules.StabilizationWindowSeconds)
	}
	if rules.Tolerance != nil {
		r.Tolerance = exact.RatioOf(*rules.Tolerance)
	}
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

func newMetric(spec *autoscalingv2.MetricSpec) Metric {
	m := Metric{Type: spec.Type}
	switch {
	case spec.Type == autoscalingv2.ResourceMetricSourceType && spec.Resource != nil:
		m.Name = string(spec.Resource.Name)
		m.setResourceTarget(spec.Resource.Target)
	case spec.Type == autoscalingv2.ContainerResourceMetricSourceType && spec.ContainerResource != nil:
		m.Name, m.Container = string(spec.ContainerResource.Name), spec.ContainerResource.Container
		m.setResourceTarget(spec.ContainerResource.Target)
	case spec.Type == autoscalingv2.PodsMetricSourceType && spec.Pods != nil:
		m.identify(spec.Pods.Metric)
		m.setTarget(autoscalingv2.AverageValueMetricType, spec.Pods.Target.AverageValue)
	case spec.Type == autoscalingv2.ObjectMetricSourceType && spec.Object != nil:
		m.Object = &spec.Object.DescribedObject
		m.identify(spec.Object.Metric)
		m.setObjectTarget(spec.Object.Target)
	case spec.Type == autoscalingv2.ExternalMetricSourceType && spec.External != nil:
		m.identify(spec.External.Metric)
		m.setTarget(autoscalingv2.AverageValueMetricType, spec.External.Target.AverageValue)
		if m.TargetType == "" {
			m.setTarget(autoscalingv2.ValueMetricType, spec.External.Target.Value)
		}
	default:
		m.Problem = fmt.Sprintf("unknown metric source type %q", spec.Type)
	}
	if m.Problem == "" && m.Target.Sign() <= 0 {
		m.Problem = "target.type does not match the target field that is set, or this kind of metric cannot have such a target"
	}
	return m
}

func (m *Metric) identify(id autoscalingv2.MetricIdentifier) {
	var err error
	m.Name = id.Name
	m.Selector, err = metav1.LabelSelectorAsSelector(id.Selector)
	if err != nil {
		m.Problem = "invalid metric selector: " + err.Error()
	}
}

// Only an Object metric is read by target.type. The others go by the field that is set.
func (m *Metric) setObjectTarget(target autoscalingv2.MetricTarget) {
	switch target.Type {
	case autoscalingv2.ValueMetricType:
		m.setTarget(target.Type, target.Value)
	case autoscalingv2.AverageValueMetricType:
		m.setTarget(target.Type, target.AverageValue)
	}
}

func (m *Metric) setResourceTarget(target autoscalingv2.MetricTarget) {
	m.setTarget(autoscalingv2.AverageValueMetricType, target.AverageValue)
	if m.TargetType == "" && target.AverageUtilization != nil {
		m.TargetType, m.Target = autoscalingv2.UtilizationMetricType, exact.Of(*target.AverageUtilization)
	}
}

func (m *Metric) setTarget(targetType autoscalingv2.MetricTargetType, q *resource.Quantity) {
	if q != nil {
		m.TargetType, m.Target, m.BinaryTarget = targetType, exact.Milli(*q), q.Format == resource.BinarySI
	}
}

// IsResource reports whether the metric comes from the resource metrics API.
func (m Metric) IsResource() bool {
	return m.Type == autoscalingv2.ResourceMetricSourceType || m.Type == autoscalingv2.ContainerResourceMetricSourceType
}

func (m Metric) isCPU() bool { return m.IsResource() && m.Name == string(corev1.ResourceCPU) }

// covers reports whether a resource metric measures the container.
func (m Metric) covers(container string) bool { return m.Container == "" || m.Container == container }

// PerPod reports whether the metric has a sample for each pod.
func (m Metric) PerPod() bool { return m.IsResource() || m.Type == autoscalingv2.PodsMetricSourceType }

// NeedsPods reports whether the metric's proposal depends on the target's pods.
func (m Metric) NeedsPods() bool { return m.PerPod() || m.TargetType == autoscalingv2.ValueMetricType }

// CountsPods reports whether any metric needs pods.
func (s *Spec) CountsPods() bool { return slices.ContainsFunc(s.Metrics, Metric.NeedsPods) }

// ReadsResources reports whether any metric comes from the resource metrics API.
func (s *Spec) ReadsResources() bool { return slices.ContainsFunc(s.Metrics, Metric.IsResource) }

// ReadsPages reports whether any metric comes from the pods' own pages.
func (s *Spec) ReadsPages() bool {
	return slices.ContainsFunc(s.Metrics, func(m Metric) bool { return m.Source != nil && m.Source.Pods != nil })
}

func (s *Spec) worksWithoutPods() bool {
	return slices.ContainsFunc(s.Metrics, func(m Metric) bool { return !m.NeedsPods() })
}

func (s *Spec) tolerates(ratio exact.Ratio) bool { return s.Algorithm.arithmetic.tolerates(s, ratio) }
