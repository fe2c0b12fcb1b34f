package main

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// kind is a kind of workload, and the start of its name.
type kind string

const (
	// onResources scales on CPU and memory, onExternal on an External metric, and fast on one every second.
	onResources kind = "res"
	onExternal  kind = "ext"
	fast        kind = "fst"
	// small is onResources with pods of 2 kB, and rollout is onResources with a custom target.
	small   kind = "sml"
	rollout kind = "rol"

	podsPerWorkload = 3
)

func (k kind) name(serial int) string { return fmt.Sprintf("%s-%06d", k, serial) }
func namespaceName(i int) string      { return fmt.Sprintf("ns-%04d", i) }

func (k kind) readsResources() bool { return k != onExternal && k != fast }

func (k kind) hpa(name string) *hpav2.HorizontalPodAutoscaler {
	spec := fixture.Spec(name, fixture.External(name, fixture.Average("10")))
	switch {
	case k.readsResources():
		spec = fixture.Spec(name, fixture.CPU(50), fixture.Resource(corev1.ResourceMemory, fixture.Utilization(50)))
	case k == fast:
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{SyncPeriodSeconds: new(int32(1))}
	}
	if k == rollout {
		spec.ScaleTargetRef.APIVersion, spec.ScaleTargetRef.Kind = rolloutKind.ToAPIVersionAndKind()
	}
	return &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}, Spec: spec}
}

func (k kind) deployment(name string, replicas int32) *appsv1.Deployment {
	d := deployment(name, replicas)
	if template := &d.Spec.Template; k == small {
		app := template.Spec.Containers[0]
		app = corev1.Container{Name: app.Name, Image: app.Image, Resources: corev1.ResourceRequirements{Requests: app.Resources.Requests}}
		template.Labels, template.Annotations = d.Spec.Selector.MatchLabels, nil
		template.Spec = corev1.PodSpec{Containers: []corev1.Container{app}, AutomountServiceAccountToken: new(false)}
	}
	return d
}

// deployment has what a chart with a sidecar typically gives a pod.
func deployment(name string, replicas int32) *appsv1.Deployment {
	labels := map[string]string{"app": name, "app.kubernetes.io/part-of": "shop", "app.kubernetes.io/version": "4.2.0", "team": "checkout"}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{
					"prometheus.io/scrape": "true", "prometheus.io/port": "9090", "checksum/config": fmt.Sprintf("%064x", 1),
				}},
				Spec: corev1.PodSpec{
					Containers: []corev1.Container{container("app", "900m", "900Mi", 12), container("proxy", "100m", "100Mi", 6)},
					Volumes: []corev1.Volume{
						{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}}},
						{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
					},
				},
			},
		},
	}
}

func container(name, cpu, memory string, variables int) corev1.Container {
	amounts := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)}}}
	c := corev1.Container{
		Name: name, Image: "example.com/shop/" + name + ":4.2.0", Args: []string{"--config=/etc/shop/config.yaml", "--log-format=json"},
		Resources:      corev1.ResourceRequirements{Requests: amounts, Limits: amounts},
		ReadinessProbe: probe, LivenessProbe: probe,
		VolumeMounts: []corev1.VolumeMount{{Name: "config", MountPath: "/etc/shop"}, {Name: "scratch", MountPath: "/tmp"}},
	}
	for i := range variables {
		c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprintf("SHOP_SETTING_%d", i), Value: fmt.Sprintf("a value of a usual length, number %d", i)})
	}
	return c
}
