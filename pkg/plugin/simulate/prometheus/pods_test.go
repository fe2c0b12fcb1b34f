package prometheus

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/kubernetes/pkg/controller"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

func workload(group, kind, name string, pods ...string) Workload {
	return Workload{observe.Key{Namespace: "shop", Name: name, Kind: schema.GroupKind{Group: group, Kind: kind}}, pods}
}

func TestPatternsMatchTheNamesThatKubernetesGives(t *testing.T) {
	for length := 1; length <= 53; length++ {
		name := strings.Repeat("w", length)
		deployment, replicaSet := workload("apps", "deployment", name), workload("apps", "replicaset", name)
		for revision := range 50 {
			hash := controller.ComputeHash(&corev1.PodTemplateSpec{Spec: corev1.PodSpec{Hostname: fmt.Sprint(revision)}}, nil)
			deployment.Pods = append(deployment.Pods, names.SimpleNameGenerator.GenerateName(name+"-"+hash+"-"))
			replicaSet.Pods = append(replicaSet.Pods, names.SimpleNameGenerator.GenerateName(name+"-"))
		}
		for _, w := range []Workload{deployment, replicaSet} {
			if _, err := w.podPattern(); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestPatternsLeaveOutTheNeighbors(t *testing.T) {
	own := map[string]string{"deployment": "web.a-7d9f8b6c5d-x2k4p", "statefulset": "web.a-12", "replicaset": "web.a-24567"}
	neighbors := []string{
		"web.a-api-7d9f8b6c5d-x2k4p", "my-web.a-7d9f8b6c5d-x2k4p", "webxa-7d9f8b6c5d-x2k4p", "webxa-0", "web.a-api-0", "web.a-1-0",
		"web.a-db-x2k4p", "web.a-worker-x2k4p", "web.a-29984567-x2k4p", "web.a-debug",
	}
	for kind := range own {
		pods := neighbors
		for other, pod := range own {
			if other != kind {
				pods = append(pods, pod)
			}
		}
		pattern, err := workload("apps", kind, "web.a", own[kind]).podPattern()
		if err != nil {
			t.Fatal(err)
		}
		for _, pod := range pods {
			if workload("", "", "", pod).firstMismatch(pattern) == "" {
				t.Errorf("the %s web.a has the pod %s", kind, pod)
			}
		}
	}
}

func TestPodsThatCannotBeFoundByName(t *testing.T) {
	for want, w := range map[string]Workload{
		"is so long":                       workload("apps", "deployment", strings.Repeat("w", 54)),
		"those of its pods are cut":        workload("apps", "replicaset", strings.Repeat("w", 58)),
		"the pod adopted is not named as":  workload("apps", "statefulset", "web", "web-0", "adopted"),
		"nothing says how a widget names":  workload("example.com", "widget", "web"),
		"nothing says how a cluster names": workload("example.com", "cluster", "web", "web-broker-0"),
	} {
		if pattern, err := w.podPattern(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %q and %v", want, pattern, err)
		}
	}
	if pattern, err := workload("example.com", "widget", "web", "web-0", "web-1").podPattern(); pattern != byOrdinal("web") {
		t.Errorf("a custom kind that numbers its pods got %q and %v", pattern, err)
	}
}
