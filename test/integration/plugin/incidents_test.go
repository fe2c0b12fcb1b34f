package plugin

import (
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// verdict is the codes of an HPA's findings, and parts of their text. A part that starts with ! must not be there.
type verdict struct {
	codes string
	text  []string
}

func finds(codes string, text ...string) verdict { return verdict{codes, text} }

// incidents has what check says of the HPA "web" once a manager has acted on it.
var incidents = []struct {
	name string
	make func(*space)
	want verdict
	// under has the managers for which it is otherwise.
	under map[string]verdict
}{
	{name: "healthy", make: func(s *space) { s.web(2, "50m"); s.autoscale(fixture.CPU(50)) }},
	{name: "just scaled up", make: func(s *space) { s.web(2, "100m"); s.pods(1, "", pending); s.autoscale(fixture.CPU(50)) }},
	{name: "just scaled up by a Value", make: func(s *space) {
		s.deployment("web", 6, 6)
		s.pods(2, "")
		s.pods(4, "", pending)
		s.autoscale(s.queue("20", fixture.Value("10")), func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.Status.LastScaleTime = new(metav1.Now())
			hpa.Spec.Behavior.ScaleDown = fixture.Rules(600)
		})
	}},
	{name: "just created, without pods", make: func(s *space) { s.deployment("web", 2, 0); s.autoscale(fixture.CPU(50)) }},
	{name: "just created, without samples", make: func(s *space) {
		s.web(1, "", justReady)
		s.pods(1, "", pending)
		s.autoscale(fixture.CPU(50))
	}},
	{name: "long without samples", make: func(s *space) { s.web(2, ""); s.autoscale(fixture.CPU(50)) }, want: finds("InvalidMetric")},

	{name: "refused by a policy", make: func(s *space) { s.refuseScale(byPolicy); s.web(2, "100m"); s.autoscale(fixture.CPU(50)) },
		want: finds("ScaleFailed", "counts are frozen", "have that policy allow")},
	{name: "refused by a webhook", make: func(s *space) { s.refuseScale(byWebhook); s.web(2, "100m"); s.autoscale(fixture.CPU(50)) },
		want: finds("ScaleFailed", "over budget", "have that webhook allow")},

	{name: "unschedulable", make: func(s *space) {
		s.deployment("web", 4, 4)
		s.pods(2, "300m")
		s.pods(2, "", unschedulable)
		s.autoscale(fixture.CPU(50), bounds(1, 4))
	}, want: finds("PodsMissing AtMaxReplicas", "2 of 4 pods", "3 Insufficient cpu", "mend PodsMissing first", "!patch")},
	{name: "no pod can pull its image", make: func(s *space) { s.web(2, "", noImage); s.autoscale(fixture.CPU(50)) },
		want: finds("PodsMissing", `Back-off pulling image "app:typo"`)},

	{name: "a pause", make: func(s *space) { s.web(3, "100m"); s.autoscale(fixture.CPU(50), annotated(annotations.Paused, "true")) },
		want:  finds("Paused"),
		under: map[string]verdict{stockManager: finds("NotInForce", "ignores the pause", "give minReplicas and maxReplicas the same value")}},
	{name: "a pause that has ended", make: func(s *space) {
		s.web(2, "50m")
		s.autoscale(fixture.CPU(50), annotated(annotations.Paused, "2020-01-01T00:00:00Z"))
	}},
	{name: "settings without a gate", make: func(s *space) {
		s.web(2, "50m")
		s.autoscale(fixture.CPU(50), annotated(annotations.FallbackReplicas, "4"), annotated(annotations.WarmUpSeconds, "60"),
			annotated(annotations.Schedules, "[{name: always, cron: '@daily', for: 24h, minReplicas: 2}]"))
	}, under: map[string]verdict{stockManager: finds("NotInForce", annotations.FallbackReplicas, annotations.WarmUpSeconds, annotations.Schedules)}},
	{name: "a schedule with a higher maximum", make: func(s *space) {
		s.web(2, "")
		s.autoscale(s.queue("40", fixture.Average("10")), bounds(1, 2), annotated(annotations.Schedules, "[{name: sale, cron: '@daily', for: 24h, maxReplicas: 8}]"))
	}, under: map[string]verdict{stockManager: finds("NotInForce AtMaxReplicas", "asks for 4", `"maxReplicas":4}`)}},
	{name: "warming up at the maximum", make: func(s *space) {
		s.web(2, "100m", startedAgo(10*time.Minute))
		s.autoscale(fixture.CPU(50), bounds(1, 2), annotated(annotations.WarmUpSeconds, "3600"))
	}, under: map[string]verdict{stockManager: finds("NotInForce AtMaxReplicas", "cpu asks for 4")}},
	{name: "asleep", make: func(s *space) {
		s.web(0, "")
		s.autoscale(s.queue("0", fixture.Average("10")), bounds(0, 5), scaledToZero)
	}},
	{name: "parked", make: func(s *space) {
		s.web(0, "")
		s.autoscale(fixture.CPU(50), scaledToZero, annotated(annotations.Schedules, "[{name: always, cron: '@daily', until: '@daily', maxReplicas: 0}]"))
	}, under: map[string]verdict{stockManager: finds("StuckAtZero NotInForce CountDiffers", "its metrics need pods", "--replicas=1")}},
	{name: "asleep under KEDA", make: func(s *space) { s.web(0, ""); s.autoscale(s.queue("0", fixture.Average("10")), byKEDA) }},
	{name: "a pause under KEDA", make: func(s *space) {
		s.web(2, "50m")
		s.autoscale(fixture.CPU(50), byKEDA, annotated(annotations.Paused, "true"))
	}, want: finds("Paused"), under: map[string]verdict{stockManager: finds("NotInForce", "autoscaling.keda.sh/paused", "!edit hpa")}},
	{name: "a fallback under KEDA", make: func(s *space) {
		s.web(2, "50m")
		s.autoscale(fixture.CPU(50), byKEDA, annotated(annotations.FallbackReplicas, "4"))
	}, under: map[string]verdict{stockManager: finds("NotInForce", "ScaledObject", "!convert")}},
	{name: "a rule that stock lacks", make: func(s *space) {
		s.web(2, "50m")
		s.pods(1, "400m", succeeded)
		s.autoscale(fixture.CPU(50), func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Spec.Behavior.ScaleUp = fixture.Rules(600) })
	}, under: map[string]verdict{stockManager: finds("CountDiffers")}},
	{name: "a setting with a gate", make: func(s *space) {
		s.web(2, "50m")
		s.pods(1, "50m", unowned)
		s.autoscale(fixture.CPU(50), annotated(annotations.SelectionStrategy, "OwnerReferences"))
	}, under: map[string]verdict{
		stockManager:   finds("NotInForce", "counts every pod that the selector matches"),
		ungatedManager: finds("NotInForce", "HPASelectionStrategy feature gate is off"),
	}},
	{name: "a busy neighbor", make: func(s *space) {
		s.web(2, "50m")
		s.pods(1, "200m", unowned)
		s.autoscale(fixture.CPU(50), bounds(2, 2), annotated(annotations.SelectionStrategy, "OwnerReferences"))
	}, under: map[string]verdict{stockManager: finds("NotInForce AtMaxReplicas"), ungatedManager: finds("NotInForce")}},

	{name: "a paused trial beside it", make: func(s *space) {
		s.web(2, "50m")
		s.autoscale(fixture.CPU(50))
		s.autoscale(fixture.CPU(20), named("trial", "web"), annotated(annotations.Paused, "true"))
	}, under: map[string]verdict{stockManager: finds("AmbiguousSelector", "even if one is paused", "delete hpa/trial")}},
	{name: "a neighbor's pod", make: func(s *space) { s.web(2, "50m"); s.pods(1, "50m", unowned); s.autoscale(fixture.CPU(50)) },
		want:  finds("UnownedPods", "OwnerReferences"),
		under: map[string]verdict{stockManager: finds("UnownedPods", "!kubectl")}},
	{name: "an absurd sample", make: func(s *space) { s.web(2, ""); s.autoscale(s.queue("1e15", fixture.Average("1")), bounds(1, 2)) },
		want: finds("AtMaxReplicas", "make sure that the value is real", "!2147483647", "!patch")},
	{name: "a high sample", make: func(s *space) { s.web(2, ""); s.autoscale(s.queue("19", fixture.Average("1")), bounds(1, 2)) },
		want: finds("AtMaxReplicas", "asks for 19", `"maxReplicas":4}`)},
	{name: "at the maximum of an owner", make: func(s *space) {
		s.web(2, "100m")
		s.autoscale(fixture.CPU(50), bounds(1, 2), func(hpa *hpav2.HorizontalPodAutoscaler) {
			hpa.OwnerReferences = ownedBy("autoscaling.internal.knative.dev/v1alpha1", "PodAutoscaler")
		})
	}, want: finds("AtMaxReplicas", `through PodAutoscaler "web"`, "!patch")},

	{name: "a target without a count", make: func(s *space) {
		object := worker.New("web", 0, "")
		unstructured.RemoveNestedField(object.Object, "spec", "replicas")
		s.autoscaleCustom(worker, object)
	}, want: finds("TargetUnavailable", "set its spec.replicas", "!create")},
	{name: "a target without a scale", make: func(s *space) { s.autoscaleCustom(unscalable, unscalable.New("web", 1, "")) },
		want: finds("TargetUnavailable", "exists; give its kind a working scale subresource", "!create")},
	{name: "a custom target that is missing", make: func(s *space) { s.autoscaleCustom(worker, worker.New("other", 1, "")) },
		want: finds("TargetUnavailable", `create Worker "web"`)},

	{name: "a canary of Flagger", make: func(s *space) {
		s.web(0, "")
		s.autoscale(fixture.CPU(50))
		s.primary(ownedBy("flagger.app/v1beta1", "Canary"))
	}},
	{name: "at zero beside a namesake", make: func(s *space) { s.web(0, ""); s.autoscale(fixture.CPU(50)); s.primary(nil) },
		want: finds("StuckAtZero")},
}

var unscalable = fixture.CustomKind("example.com", "Unscalable")

var justReady = startedAgo(0)

func startedAgo(age time.Duration) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		started := metav1.NewTime(time.Now().Add(-age))
		pod.Status.StartTime, pod.Status.Conditions[0].LastTransitionTime = &started, started
	}
}

func byKEDA(hpa *hpav2.HorizontalPodAutoscaler) {
	hpa.OwnerReferences = ownedBy("keda.sh/v1alpha1", "ScaledObject")
}

func unschedulable(pod *corev1.Pod) {
	pending(pod)
	pod.Status.Conditions = []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "0/3 nodes are available: 3 Insufficient cpu.",
	}}
}

func noImage(pod *corev1.Pod) {
	pending(pod)
	pod.Status.StartTime = longReady().StartTime
	waiting := &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: `Back-off pulling image "app:typo"`}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", State: corev1.ContainerState{Waiting: waiting}}}
}

func ownedBy(apiVersion, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: "web", UID: "1", Controller: new(true)}}
}

// primary creates the Deployment "web-primary".
func (s *space) primary(owners []metav1.OwnerReference) {
	s.app = "web-primary"
	must(shared.Client.AppsV1().Deployments(s.name).Create(s.t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: s.app, OwnerReferences: owners},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: s.template().Labels}, Template: s.template()},
	}, metav1.CreateOptions{}))(s.t)
}

// autoscaleCustom creates an object, and an HPA for the "web" of its kind.
func (s *space) autoscaleCustom(kind fixture.Kind, object *unstructured.Unstructured) {
	must(dynamic.NewForConfigOrDie(shared.Config).Resource(kind.Resource()).Namespace(s.name).Create(s.t.Context(), object, metav1.CreateOptions{}))(s.t)
	s.autoscale(s.queue("10", fixture.Average("10")), func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Spec.ScaleTargetRef.APIVersion, hpa.Spec.ScaleTargetRef.Kind = kind.ToAPIVersionAndKind()
	})
}

// suffersOutage gives the HPA "web" two metrics of an adapter that is down.
func (s *space) suffersOutage() {
	s.web(2, "")
	s.answer(adapter.External, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	s.autoscale(fixture.External(s.name+"-in", fixture.Average("1")), func(hpa *hpav2.HorizontalPodAutoscaler) {
		hpa.Spec.Metrics = append(hpa.Spec.Metrics, fixture.External(s.name+"-out", fixture.Average("1")))
	})
}
