package main

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/common/model"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/internal/prometheus"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const (
	// Each service has two pods, which get requestsPerPod at first. The target leaves them the usual tenth to spare.
	services, requestsPerPod, requestsTarget = 40, 40, "44"
	// A rate covers that many scrapes, as Prometheus advises.
	scrapesInARate = 4
	withSource     = "source"
)

// scrapeIntervals has stock's two set-ups, by their namespace, which is also their job in Prometheus.
var scrapeIntervals = map[string]time.Duration{"scrape-15s": 15 * time.Second, "scrape-1s": time.Second}

// sourcesReact doubles the real requests of each service once. Three HPAs on three targets watch the same processes:
// a labelled one with a source, and two of stock's behind an adapter that asks a real Prometheus.
func sourcesReact(b *testbed) {
	servers := []netip.AddrPort{b.startWebServer("127.0.0.2"), b.startWebServer("127.0.0.3")}
	defer b.adaptPrometheus(servers)()
	rates, names := make([]atomic.Int64, services), make([]string, services)
	for i := range rates {
		names[i] = fmt.Sprint("service-", i)
		rates[i].Store(requestsPerPod)
		defer rates[i].Store(0)
		go b.sendRequests(names[i], servers, &rates[i])
	}
	check(b.InstallChart(b.ctx))
	b.manager(localcluster.Stock, 0, onlyHPA)
	must(b.StartController(b.ctx, localcluster.ControllerOptions{}))
	// A rate is too low until its window is full.
	b.sleep(scrapesInARate * 15 * time.Second)
	namespaces := []string{withSource, "scrape-15s", "scrape-1s"}
	for _, name := range names {
		for _, namespace := range namespaces {
			b.addServed(namespace, name, servers)
			b.autoscaleOnRequests(namespace, name, fmt.Sprintf(`http_requests_total{service=%q}`, name))
		}
	}
	b.sleep(*window)

	// Steps an odd time apart meet every phase of scrapes and syncs. Each ends when it has been seen, to keep the load low.
	results := make([][3]reactionTimes, services)
	var steps sync.WaitGroup
	for i, name := range names {
		var seen sync.WaitGroup
		began := time.Now()
		rates[i].Store(2 * requestsPerPod)
		for j, namespace := range namespaces {
			seen.Go(func() { results[i][j] = b.awaitDoubling(namespace, name, began) })
		}
		steps.Go(func() {
			seen.Wait()
			rates[i].Store(0)
		})
		b.sleep(1130 * time.Millisecond)
	}
	steps.Wait()
	for j, namespace := range namespaces {
		var first, doubled []float64
		for i := range results {
			if r := results[i][j]; r.first > 0 {
				first, doubled = append(first, r.first), append(doubled, r.doubled)
			}
		}
		report(namespace, "a higher count after %s, twice the count after %s; %d of %d had risen by chance before", quantiles(first), quantiles(doubled), services-len(first), services)
	}
}

func quantiles(seconds []float64) string {
	slices.Sort(seconds)
	return fmt.Sprintf("%.2f s at the median and %.2f s in 95%%", seconds[len(seconds)/2], seconds[(95*len(seconds)+99)/100-1])
}

// reactionTimes are in seconds. They are zero for a target that had already been scaled.
type reactionTimes struct{ first, doubled float64 }

func (b *testbed) awaitDoubling(namespace, name string, began time.Time) (r reactionTimes) {
	watch, err := b.Client.AppsV1().ReplicaSets(namespace).Watch(b.ctx, metav1.SingleObject(metav1.ObjectMeta{Name: name}))
	if err != nil {
		return r
	}
	defer watch.Stop()
	for event := range watch.ResultChan() {
		target, ok := event.Object.(*appsv1.ReplicaSet)
		switch {
		case !ok || event.Type == "ADDED" && *target.Spec.Replicas > 2:
			return reactionTimes{}
		case *target.Spec.Replicas > 2 && r.first == 0:
			r.first = time.Since(began).Seconds()
		}
		if r.doubled = time.Since(began).Seconds(); *target.Spec.Replicas >= 4 {
			break
		}
	}
	return r
}

// addServed adds a ReplicaSet with a ready pod at each address. No controller makes further pods.
func (b *testbed) addServed(namespace, name string, addresses []netip.AddrPort) {
	b.ensureNamespace(namespace)
	d := small.deployment(name, int32(len(addresses)))
	target := must(b.Client.AppsV1().ReplicaSets(namespace).Create(b.ctx, &appsv1.ReplicaSet{
		ObjectMeta: d.ObjectMeta, Spec: appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: d.Spec.Template},
	}, metav1.CreateOptions{}))
	pods := b.Client.CoreV1().Pods(namespace)
	for _, address := range addresses {
		pod := &corev1.Pod{ObjectMeta: d.Spec.Template.ObjectMeta, Spec: *d.Spec.Template.Spec.DeepCopy()}
		pod.Name, pod.Spec.NodeName = name+"-"+address.Addr().String(), "elsewhere"
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(target, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
		pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{Name: "metrics", ContainerPort: int32(address.Port())}}
		pod = must(pods.Create(b.ctx, pod, metav1.CreateOptions{}))
		pod.Status.Phase, pod.Status.PodIP = corev1.PodRunning, address.Addr().String()
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		must(pods.UpdateStatus(b.ctx, pod, metav1.UpdateOptions{}))
	}
}

// autoscaleOnRequests adds an HPA with the default behavior. Outside stock's namespaces it has the label and a source.
func (b *testbed) autoscaleOnRequests(namespace, name, series string) {
	hpa := &hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: fixture.Spec(name, fixture.Pods(name, requestsTarget))}
	hpa.Spec.ScaleTargetRef.Kind = "ReplicaSet"
	if namespace == withSource {
		hpa.Labels = map[string]string{served.Label: string(served.On)}
		hpa.Annotations = map[string]string{
			annotations.SyncPeriodSeconds: "1", annotations.Sources: fmt.Sprintf("[{metric: %s, pods: {port: metrics, series: '%s'}}]", name, series),
		}
	}
	must(b.hpas.AutoscalingV2().HorizontalPodAutoscalers(namespace).Create(b.ctx, hpa, metav1.CreateOptions{}))
}

// adaptPrometheus has a real Prometheus scrape the servers, and answers Pods metrics from it as prometheus-adapter would.
func (b *testbed) adaptPrometheus(servers []netip.AddrPort) (stop func()) {
	config := "scrape_configs:\n"
	for job, interval := range scrapeIntervals {
		config += fmt.Sprintf("- {job_name: %s, scrape_interval: %s, static_configs: [{targets: ['%s', '%s']}]}\n", job, interval, servers[0], servers[1])
	}
	server := must(localcluster.StartPrometheus(b.ctx, localcluster.PrometheusOptions{Config: config}))
	client := must((&prometheus.Flags{URL: server.URL()}).Client())
	b.Adapter.Intercept(adapter.Custom, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		job, service := r.PathValue("namespace"), r.PathValue("metric")
		query := fmt.Sprintf(`rate(http_requests_total{job=%q, service=%q}[%s])`, job, service, model.Duration(scrapesInARate*scrapeIntervals[job]))
		answer, _, err := client.Query(r.Context(), query)
		if err != nil {
			next.ServeHTTP(w, r)
			return
		}
		list := &customv1beta2.MetricValueList{}
		for _, sample := range answer.(model.Vector) {
			ip, _, _ := strings.Cut(string(sample.Metric[model.InstanceLabel]), ":")
			list.Items = append(list.Items, customv1beta2.MetricValue{
				DescribedObject: corev1.ObjectReference{Namespace: job, Name: service + "-" + ip}, Timestamp: metav1.Now(),
				Value: *resource.NewMilliQuantity(int64(1000*sample.Value), resource.DecimalSI),
			})
		}
		adapter.Custom.Write(w, r, list)
	})
	return func() { check(server.Close()) }
}
