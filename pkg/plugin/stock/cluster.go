package stock

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/pflag"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// oldestMinor is the first release whose only versions of the HPA are v1 and v2.
const oldestMinor = 26

// gate is a feature gate of Kubernetes, with the minor releases that added it and that turned it on.
type gate struct {
	name         string
	added, first uint
}

var (
	containerMetrics  = gate{"HPAContainerMetrics", 20, 27}
	podLevelResources = gate{"PodLevelResources", 32, 34}
	tolerance         = gate{"HPAConfigurableTolerance", 33, 35}
	scaleToZero       = gate{"HPAScaleToZero", 16, 37}
)

// Cluster is --stock and --kube-version: the unmodified cluster that some HPAs are meant for, if any.
type Cluster struct {
	manager *cli.Manager
	assumed bool
	release string
	// minor is 0 for the release that the plugin is built with.
	minor uint
}

// NewCluster adds the two flags. Call Complete once they are parsed, after the manager's.
func NewCluster(flags *pflag.FlagSet, manager *cli.Manager) *Cluster {
	c := &Cluster{manager: manager}
	flags.BoolVar(&c.assumed, "stock", false, "Assume unmodified Kubernetes, which has none of kube-hpa's fields and ignores its annotations")
	flags.StringVar(&c.release, "kube-version", "", "Assume this release of unmodified Kubernetes, such as 1.33; implies --stock")
	return c
}

// Complete checks the flags, and takes from the manager what the release lacks.
func (c *Cluster) Complete() error {
	if c.release == "" {
		return nil
	}
	v, err := version.ParseGeneric(c.release)
	if err != nil || v.Major() != 1 || v.Minor() < oldestMinor {
		return fmt.Errorf("--kube-version must be a release of Kubernetes from 1.%d on, such as 1.33 or v1.33.4, not %q", oldestMinor, c.release)
	}
	c.assumed, c.minor = true, v.Minor()
	c.manager.Features.PodLevelResources = c.has(podLevelResources)
	return nil
}

// OfRelease returns the cluster whose API server reports that version.
func (c *Cluster) OfRelease(gitVersion string) (*Cluster, error) {
	v, err := version.ParseGeneric(gitVersion)
	if err != nil {
		return nil, err
	}
	return &Cluster{manager: c.manager, assumed: true, minor: v.Minor()}, nil
}

// Assumed reports whether either flag was given.
func (c *Cluster) Assumed() bool { return c.assumed }

// Runs reports whether stock's controller is assumed to run the HPA. The custom kind and a labelled one have the chart's on any cluster.
func (c *Cluster) Runs(hpa *hpav2.HorizontalPodAutoscaler) bool {
	return c.assumed && !customkind.Is(hpa) && served.ModeOf(hpa.Labels) != served.On
}

// String names the cluster in a message.
func (c *Cluster) String() string {
	if c.minor == 0 {
		return "stock Kubernetes"
	}
	return fmt.Sprintf("stock Kubernetes 1.%d", c.minor)
}

func (c *Cluster) knows(g gate) bool { return c.minor == 0 || c.minor >= g.added }

func (c *Cluster) has(g gate) bool {
	return c.knows(g) && c.manager.Gate(g.name, c.minor == 0 || c.minor >= g.first)
}

// Lack is a setting that the cluster does not support.
type Lack struct {
	// Setting is a field's path, or an annotation's key.
	Setting      string
	Message, Fix string
}

// Admission is what becomes of an HPA in the cluster.
type Admission struct {
	// HPA is what the controller acts on: a copy without the settings that are refused or ignored.
	HPA *hpav2.HorizontalPodAutoscaler
	// Refused would make kubectl apply fail. Ignored is accepted, and has no effect.
	Refused, Ignored []Lack
}

// Admit takes a valid HPA with its defaults. It returns the same one unless stock's API server is assumed to store it.
func (c *Cluster) Admit(hpa *hpav2.HorizontalPodAutoscaler) Admission {
	if !c.assumed || customkind.Is(hpa) {
		return Admission{HPA: hpa}
	}
	return c.AdmitNative(hpa)
}

// AdmitNative is Admit for an HPA that stock is known to run, whatever the flags say.
func (c *Cluster) AdmitNative(hpa *hpav2.HorizontalPodAutoscaler) Admission {
	a := Admission{HPA: hpa.DeepCopy()}
	c.admitAddedFields(&a)
	c.admitTolerances(&a)
	c.admitGatedValues(&a)
	if served.ModeOf(hpa.Labels) == served.On {
		return a
	}
	for _, setting := range annotations.IgnoredByStock(a.HPA, time.Now()) {
		a.Ignored = append(a.Ignored, c.IgnoredAnnotation(setting.Key))
	}
	maps.DeleteFunc(a.HPA.Annotations, func(key, _ string) bool { return slices.Contains(annotations.Keys(), key) })
	return a
}

// IgnoredAnnotation describes an annotation of kube-hpa, whose value stock neither checks nor uses.
func (c *Cluster) IgnoredAnnotation(key string) Lack {
	return Lack{key, fmt.Sprintf("%s ignores the annotation %s", c, key),
		"remove it, or install kube-hpa's chart and give the HPA the label " + served.Label + "=true"}
}

func (c *Cluster) unknownField(path, fix string) Lack {
	return Lack{path, fmt.Sprintf("%s has no field %s: kubectl apply refuses it, and a client without strict validation loses it", c, path), fix}
}

func (c *Cluster) admitAddedFields(a *Admission) {
	const fix = "use the field's annotation, install kube-hpa's chart and give the HPA the label " + served.Label + "=true"
	spec := &a.HPA.Spec
	if spec.SelectionStrategy != nil {
		spec.SelectionStrategy = nil
		a.Refused = append(a.Refused, c.unknownField("spec.selectionStrategy", fix))
	}
	if spec.Behavior != nil && spec.Behavior.SyncPeriodSeconds != nil {
		spec.Behavior.SyncPeriodSeconds = nil
		a.Refused = append(a.Refused, c.unknownField("spec.behavior.syncPeriodSeconds", fix))
	}
}

func (c *Cluster) admitTolerances(a *Admission) {
	behavior := a.HPA.Spec.Behavior
	if behavior == nil || c.has(tolerance) {
		return
	}
	admit := func(path string, rules *autoscalingv2.HPAScalingRules) {
		if rules == nil || rules.Tolerance == nil {
			return
		}
		rules.Tolerance = nil
		fix := "remove the field, " + c.orEnable(tolerance)
		if c.knows(tolerance) {
			a.Ignored = append(a.Ignored, Lack{path, fmt.Sprintf("%s drops %s without a warning", c, path), fix})
		} else {
			a.Refused = append(a.Refused, c.unknownField(path, fix))
		}
	}
	admit("spec.behavior.scaleUp.tolerance", behavior.ScaleUp)
	admit("spec.behavior.scaleDown.tolerance", behavior.ScaleDown)
}

func (c *Cluster) admitGatedValues(a *Admission) {
	spec := &a.HPA.Spec
	if ptr.Deref(spec.MinReplicas, 1) == 0 && !c.has(scaleToZero) {
		spec.MinReplicas = new(int32(1))
		a.Refused = append(a.Refused, Lack{"spec.minReplicas", c.String() + " refuses spec.minReplicas: 0", "set it to 1, " + c.orEnable(scaleToZero)})
	}
	for i, metric := range spec.Metrics {
		if metric.ContainerResource != nil && !c.has(containerMetrics) {
			path := fmt.Sprintf("spec.metrics[%d].containerResource", i)
			a.Refused = append(a.Refused, Lack{path, fmt.Sprintf("%s refuses %s", c, path), "use a Resource metric, " + c.orEnable(containerMetrics)})
		}
	}
}

func (c *Cluster) orEnable(g gate) string {
	return fmt.Sprintf("or use a cluster with the gate %s, which is on by default from 1.%d", g.name, g.first)
}
