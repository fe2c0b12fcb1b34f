package plugin

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// simulate replays 2 cores for ten minutes through the HPA "web", and returns all that is printed.
func (s *space) simulate(flags ...string) string {
	load := writeFile(s.t, "load.csv", "time,cpu\n0s,2\n10m,2\n")
	r := kubectlHPA(s.t, append([]string{"simulate", "web", "-n", s.name, "--load", load}, flags...)...)
	return r.stderr + words(r)
}

func withSidecar(request string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "proxy", Image: "proxy", Resources: corev1.ResourceRequirements{Requests: cpu(request)}})
	}
}

func TestALiveHPAHasTheRequestsOfItsPods(t *testing.T) {
	s := newSpace(t)
	s.web(2, "", withSidecar("400m"))
	s.autoscale(fixture.CPU(50), bounds(1, 50))
	wantText(t, s.simulate(), "A pod serves cpu 0.5 cores", "First count 8", "Rescales 0")

	t.Log("Of the target's own pods, the newest counts. The API server keeps whole seconds.")
	time.Sleep(time.Second)
	newest := s.pods(1, "", withSidecar("900m"))[0]
	time.Sleep(time.Second)
	s.pods(1, "", withSidecar("7"), unowned)
	s.pods(1, "", withSidecar("7"), terminating)
	wantText(t, s.simulate(), "A pod serves cpu 1 core", "First count 4", "that of the newest, "+newest+", counts")
	wantText(t, s.simulate("--requests=cpu=2", "--replicas=3"), "A pod serves cpu 2 cores", "First count 3")

	t.Log("A user who may not list pods is told what to do.")
	wantText(t, s.simulate(s.tenant("no-pods", "apps")...), "cannot read pods: ", "--requests cpu=QUANTITY")
}

func TestALiveHPAWithoutPods(t *testing.T) {
	s := newSpace(t)
	s.autoscale(fixture.CPU(50), bounds(1, 50))
	wantText(t, s.simulate(), "cannot read the target: ", "which no pod shows", "--requests cpu=QUANTITY")

	s.deployment("web", 0, 0)
	must(shared.Client.CoreV1().LimitRanges(s.name).Create(t.Context(), &corev1.LimitRange{
		ObjectMeta: metav1.ObjectMeta{Name: "defaults"},
		Spec:       corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, DefaultRequest: cpu("300m")}}},
	}, metav1.CreateOptions{}))(t)
	if r := run(t, nil, "kubectl", "-n", s.name, "patch", "deployment/web", "-p", `{"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy"}]}}}}`); r.exit != 0 {
		t.Fatalf("%+v", r)
	}
	wantText(t, s.simulate(), "A pod serves cpu 0.4 cores", "a webhook may add others")
	wantText(t, kubectlHPA(t, "simulate", "web", "-n", s.name).stderr, "--prometheus URL")
	wantText(t, kubectlHPA(t, "simulate", "api", "-n", s.name).stderr, `there is no HPA "api"`)
}
