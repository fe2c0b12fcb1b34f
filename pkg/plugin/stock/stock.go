// Package stock asks Kubernetes' own HPA controller what it makes of an observation. The controller runs in this
// process, against clients that answer from the observation and write nothing. Its replica calculator cannot be
// called alone, because only the controller can give it a tolerance.
package stock

import (
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/podautoscaler"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// never is the period of the controller, which syncs an HPA only when it is asked to.
const never = 365 * 24 * time.Hour

// Answer is a count within the HPA's bounds, before stabilization and policies.
type Answer struct {
	Replicas int32
	// Problem says why there is no recommendation. Replicas is then the current count.
	Problem string
	// Ambiguous is set if the Problem is another HPA.
	Ambiguous bool
}

// Controller answers one question at a time. Its methods may be called concurrently.
type Controller struct {
	manager *cli.Manager
	mu      sync.Mutex
	world   *world
}

// Start runs a controller until ctx ends.
func Start(ctx context.Context, manager *cli.Manager) *Controller {
	ctx = klog.NewContext(ctx, logr.Discard())
	w := newWorld(ctx)
	controller := podautoscaler.NewHorizontalController(ctx, noEvents{}, w, w, anyKind{}, w.answers().Client(), w.hpas, podInformer{w},
		never, 0, manager.ToleranceFlag, manager.CPUInitializationPeriod, manager.InitialReadinessDelay)
	go controller.Run(ctx, 1)
	return &Controller{manager: manager, world: w}
}

// Ask returns stock's answer for an HPA that has a target, given these of its pods and these metrics.
func (c *Controller) Ask(o *live.Observation, pods []live.Pod, metrics metricsapi.API) (Answer, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w := c.world
	defer w.hpas.removeAll()
	w.namespace, w.pods, w.metrics = o.Namespace, nil, metrics
	for _, pod := range pods {
		w.pods = append(w.pods, pod.Stored)
	}
	// Stock learns an HPA's selector when it syncs that HPA.
	for _, neighbor := range o.Neighbors {
		if neighbor.Target.Scale != nil {
			if _, err := w.sync(c.unhindered(neighbor.Autoscaler, nil), scaleOf(neighbor.Target.Scale)); err != nil {
				return Answer{}, err
			}
		}
	}
	status, err := w.sync(c.unhindered(o.Autoscaler, o.Spec.Metrics), scaleOf(o.Target.Scale))
	if err != nil {
		return Answer{}, err
	}
	for _, condition := range status.Conditions {
		if condition.Type == autoscalingv2.ScalingActive && condition.Status == corev1.ConditionFalse && condition.Reason != "ScalingDisabled" {
			problem := plaintext.Clean(condition.Message, plaintext.ForeignLimit)
			return Answer{Replicas: o.Target.Scale.Replicas, Problem: problem, Ambiguous: condition.Reason == "AmbiguousSelector"}, nil
		}
	}
	return Answer{Replicas: status.DesiredReplicas}, nil
}

// unhindered returns the HPA in stock's type, with its tolerances but no window or policy that could hold the count.
func (c *Controller) unhindered(a *live.Autoscaler, metrics []autoscalingv2.MetricSpec) *autoscalingv2.HorizontalPodAutoscaler {
	rules := func(own *autoscalingv2.HPAScalingRules) *autoscalingv2.HPAScalingRules {
		r := &autoscalingv2.HPAScalingRules{
			StabilizationWindowSeconds: new(int32(0)), SelectPolicy: new(autoscalingv2.MaxChangePolicySelect),
			Policies: []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: 1 << 30}},
		}
		if own != nil && c.manager.Features.Tolerance {
			r.Tolerance = own.Tolerance
		}
		return r
	}
	hpa := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.Namespace, Name: a.Name},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: a.Spec.ScaleTargetRef, MinReplicas: a.Spec.MinReplicas, MaxReplicas: a.Spec.MaxReplicas, Metrics: metrics,
			Behavior: &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: rules(nil), ScaleDown: rules(nil)},
		},
	}
	if own := a.Spec.Behavior; own != nil {
		hpa.Spec.Behavior.ScaleUp, hpa.Spec.Behavior.ScaleDown = rules(own.ScaleUp), rules(own.ScaleDown)
	}
	// Without its other conditions, the status changes at every sync, and so is written.
	if c.manager.Features.ScaledToZero(&a.Status) {
		hpa.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: autoscalingv2.ScaledToZero, Status: corev1.ConditionTrue}}
	}
	return hpa
}

func scaleOf(s *observe.Scale) *autoscalingv1.Scale {
	return &autoscalingv1.Scale{
		Spec:   autoscalingv1.ScaleSpec{Replicas: s.Replicas},
		Status: autoscalingv1.ScaleStatus{Replicas: s.StatusReplicas, Selector: s.Selector},
	}
}
