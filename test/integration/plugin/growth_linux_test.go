package plugin

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// The usual inputs. Each is also run at ten times its size.
const (
	usualHPAs, growthNamespaces = 500, 10
	usualManifests              = 1000
	usualListed                 = 10_000
	usualDays                   = 14
)

// BenchmarkGrowth times each command on a usual input and on ten times that.
func BenchmarkGrowth(b *testing.B) {
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprint("cluster/x", times), func(b *testing.B) { growCluster(b, times*usualHPAs) })
		b.Run(fmt.Sprint("files/x", times), func(b *testing.B) { growFiles(b, times) })
		b.Run(fmt.Sprint("load/x", times), func(b *testing.B) { growLoad(b, times*usualDays) })
	}
}

func growCluster(b *testing.B, hpas int) {
	c := fleet{hpas: hpas, namespaces: growthNamespaces}.start(b)
	last := fmt.Sprint("web-", hpas-1)
	b.Run("why", func(b *testing.B) { measure(b, c, "Counted:", "why", "web-0", "-n", "ns-0") })
	b.Run("why-A", func(b *testing.B) { measure(b, c, last, "why", "-A") })
	b.Run("check-A", func(b *testing.B) { measure(b, c, "No findings", "check", "-A") })
	b.Run("top-A", func(b *testing.B) { measure(b, c, "web-", "top", "-A") })
	b.Run("convert-A", func(b *testing.B) { measure(b, c, last, "convert", "-A") })
}

func growFiles(b *testing.B, times int) {
	var documents []string
	for _, object := range manifests(times * usualManifests) {
		documents = append(documents, string(must(yaml.JSONToYAML([]byte(object)))(b)))
	}
	stream := writeFile(b, "all.yaml", strings.Join(documents, "---\n"))
	list := writeFile(b, "all.json", `{"apiVersion":"v1","kind":"List","items":[`+strings.Join(manifests(times*usualListed), ",")+"]}")
	b.Run("check-f", func(b *testing.B) { measure(b, shared, "No findings", "check", "-f", stream) })
	b.Run("check-f-list", func(b *testing.B) { measure(b, shared, "No findings", "check", "-f", list) })
	b.Run("convert-f", func(b *testing.B) { measure(b, shared, "autoscaling.kube-hpa.io", "convert", "-f", stream) })
	b.Run("convert-f-list", func(b *testing.B) { measure(b, shared, "autoscaling.kube-hpa.io", "convert", "-f", list, "-o", "json") })
}

// manifests returns that many HPAs of one namespace, each with its Deployment, as minified JSON.
func manifests(hpas int) (objects []string) {
	const (
		hpa = `{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","metadata":{"name":"web-%d"},"spec":{` +
			`"scaleTargetRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"web-%[1]d"},"maxReplicas":200,` +
			`"metrics":[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}]}}`
		deployment = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web-%d"},"spec":{"selector":{"matchLabels":{"app":"web-%[1]d"}},` +
			`"template":{"metadata":{"labels":{"app":"web-%[1]d"}},"spec":{"containers":[{"name":"app","image":"app","resources":{"requests":{"cpu":"1"}}}]}}}}`
	)
	for i := range hpas {
		objects = append(objects, fmt.Sprintf(hpa, i), fmt.Sprintf(deployment, i))
	}
	return objects
}

// growLoad has a row a minute, and a daily wave that keeps 15 to 50 pods busy.
func growLoad(b *testing.B, days int) {
	var rows strings.Builder
	rows.WriteString("time,cpu\n")
	for at := time.Duration(0); at <= time.Duration(days)*24*time.Hour; at += time.Minute {
		cores := 25 + 10*math.Sin(at.Hours()/24*2*math.Pi) + 4*math.Sin(at.Minutes()/7)
		fmt.Fprintf(&rows, "%s,%.3f\n", scrapesStart.Add(at).Format(time.RFC3339), cores)
	}
	load, web := writeFile(b, "load.csv", rows.String()), writeFile(b, "web.json", strings.Join(manifests(1), "\n"))
	const want = "Read the load"
	b.Run("simulate", func(b *testing.B) { measure(b, shared, want, "simulate", "-f", web, "--load", load) })
	b.Run("simulate-yaml", func(b *testing.B) { measure(b, shared, want, "simulate", "-f", web, "--load", load, "-o", "yaml") })
	b.Run("simulate-prometheus", func(b *testing.B) {
		server := clustertest.StartPrometheus(b, localcluster.PrometheusOptions{})
		const query = "25 + 10 * sin(vector(time()) / 86400 * 2 * pi()) + 4 * sin(vector(time()) / 420)"
		measure(b, shared, want, "simulate", "-f", web, "--prometheus", server.URL(), "--query", query, fmt.Sprintf("--since=%dd", days))
	})
	b.Run("tune", func(b *testing.B) { measure(b, shared, want, "tune", "-f", web, "--load", load) })
}
