package plugin

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	etcd "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const benchPods = 3

// BenchmarkAllNamespaces runs check -A and top -A on 5,000 HPAs, in few large namespaces and in many small ones.
func BenchmarkAllNamespaces(b *testing.B) {
	for _, namespaces := range []int{5, 100, 5000} {
		b.Run(fmt.Sprint("namespaces=", namespaces), func(b *testing.B) {
			c := seededCluster(b, 5000, namespaces)
			b.Run("check", func(b *testing.B) { measure(b, c, "No findings in 5,000 HPAs.\n", "check", "-A") })
			b.Run("top", func(b *testing.B) { measure(b, c, " web-4999 ", "top", "-A") })
		})
	}
}

// seededCluster starts a cluster with healthy HPAs, web-0 and so on, which are dealt out to the namespaces ns-0 and so on.
func seededCluster(b *testing.B, hpas, namespaces int) *localcluster.Cluster {
	c := clustertest.Start(b, stockCluster)
	seed(b, c, hpas, namespaces)
	// The last pod shows that the API server and the adapter have caught up.
	clustertest.Eventually(b, func() error {
		body, err := c.APIServer.Get(b.Context(), fmt.Sprintf("/apis/metrics.k8s.io/v1beta1/namespaces/ns-%d/pods", (hpas-1)%namespaces))
		if last := fmt.Sprintf("web-%d-%d", hpas-1, benchPods-1); err != nil || !bytes.Contains(body, []byte(last)) {
			return fmt.Errorf("no sample of %s: %w", last, err)
		}
		return nil
	})
	return c
}

// measure runs the plugin, which must succeed and print what is wanted.
func measure(b *testing.B, c *localcluster.Cluster, want string, args ...string) {
	var peak int
	var cpu time.Duration
	for b.Loop() {
		var output bytes.Buffer
		cmd := exec.CommandContext(b.Context(), must(localcluster.Binary(localcluster.Ours, "kubectl-hpa"))(b), args...)
		cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + b.TempDir()}
		cmd.Stdout, cmd.Stderr = &output, &output
		clustertest.Must(b, cmd.Start())
		peak = max(peak, peakKiB(cmd.Process.Pid))
		if err := cmd.Wait(); err != nil || !strings.Contains(output.String(), want) {
			b.Fatalf("%v: %.2000s", err, &output)
		}
		cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	b.ReportMetric(float64(peak)/1024, "peak-MiB")
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
}

// peakKiB follows a process until it ends. Its rusage would include the memory of the process that started it.
func peakKiB(pid int) (peak int) {
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, value, _ := strings.Cut(string(status), "VmHWM:")
		if _, err := fmt.Sscan(value, &peak); err != nil {
			return peak
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// seed writes to etcd, since 30,000 objects would take minutes through the API.
func seed(b *testing.B, c *localcluster.Cluster, hpas, namespaces int) {
	store := must(etcd.New(etcd.Config{Endpoints: []string{c.EtcdEndpoint}, Context: b.Context()}))(b)
	defer func() { _ = store.Close() }()
	codec := scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme),
		schema.GroupVersions{corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, autoscalingv2.SchemeGroupVersion})
	var puts errgroup.Group
	puts.SetLimit(32)
	for i := range hpas {
		namespace, name := fmt.Sprint("ns-", i%namespaces), fmt.Sprint("web-", i)
		meta := func(name string, owners []metav1.OwnerReference) metav1.ObjectMeta {
			return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uuid.NewUUID(), OwnerReferences: owners}
		}
		put := func(resource, name string, object runtime.Object) {
			value := must(runtime.Encode(codec, object))(b)
			puts.Go(func() error {
				_, err := store.Put(b.Context(), "/registry/"+resource+"/"+namespace+"/"+name, string(value))
				return err
			})
		}
		template := chartTemplate(name)
		selector, spec := &metav1.LabelSelector{MatchLabels: template.Labels}, fixture.Spec(name, fixture.CPU(50))
		d := &appsv1.Deployment{
			ObjectMeta: meta(name, nil), Spec: appsv1.DeploymentSpec{Replicas: new(int32(benchPods)), Selector: selector, Template: template},
			Status: appsv1.DeploymentStatus{Replicas: benchPods},
		}
		rs := &appsv1.ReplicaSet{ObjectMeta: meta(name, controlledBy(d, "Deployment")), Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}}
		put("deployments", name, d)
		put("replicasets", name, rs)
		put("horizontalpodautoscalers", name, &autoscalingv2.HorizontalPodAutoscaler{
			ObjectMeta: meta(name, nil),
			Spec:       autoscalingv2.HorizontalPodAutoscalerSpec{ScaleTargetRef: spec.ScaleTargetRef, MaxReplicas: spec.MaxReplicas, Metrics: spec.Metrics},
		})
		for j := range benchPods {
			pod := &corev1.Pod{ObjectMeta: meta(fmt.Sprint(name, "-", j), controlledBy(rs, "ReplicaSet")), Spec: template.Spec, Status: longReady()}
			pod.Labels = template.Labels
			for _, container := range pod.Spec.Containers {
				c.Adapter.SetUsage(namespace, pod.Name, container.Name, cpu("50m"))
			}
			put("pods", pod.Name, pod)
		}
	}
	clustertest.Must(b, puts.Wait())
}

// chartTemplate has two containers, each with a dozen variables.
func chartTemplate(app string) corev1.PodTemplateSpec {
	template := (&space{app: app}).template()
	main := &template.Spec.Containers[0]
	for i := range 12 {
		main.Env = append(main.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("x", 40)})
	}
	proxy := *main
	proxy.Name = "proxy"
	template.Spec.Containers = append(template.Spec.Containers, proxy)
	return template
}
