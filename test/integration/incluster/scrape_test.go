package incluster

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

const serviceMonitorCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: servicemonitors.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  names: {kind: ServiceMonitor, plural: servicemonitors}
  scope: Namespaced
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

// serviceMonitor has all the fields of the spec that the chart sets.
type serviceMonitor struct {
	Selector  metav1.LabelSelector
	Endpoints []scrapeEndpoint
}

type scrapeEndpoint struct {
	Port, Scheme string
	HonorLabels  bool
	TLSConfig    struct {
		ServerName string
		CA, Cert   struct{ Secret corev1.SecretKeySelector }
		KeySecret  corev1.SecretKeySelector
	}
}

// endpoint returns that of the installed ServiceMonitor.
func (s space) endpoint() scrapeEndpoint {
	var monitor serviceMonitor
	spec := s.kubectl("get", "servicemonitor", "--selector=release=mine", "--output=jsonpath={.items[0].spec}")
	clustertest.Must(s.T, yaml.UnmarshalStrict([]byte(spec), &monitor))
	endpoint := monitor.Endpoints[0]
	s.expect([]string{"get", "service", "--selector=" + labels.FormatLabels(monitor.Selector.MatchLabels), "--output=jsonpath=<{..ports[*].name}>"}, "<"+endpoint.Port+">")
	return endpoint
}

func (s space) secret(name, key string) []byte {
	return must(s.Client.CoreV1().Secrets(s.name).Get(s.Context(), name, metav1.GetOptions{}))(s.T).Data[key]
}

// scraper has the credentials that an endpoint names, for any server.
func (s space) scraper(e scrapeEndpoint, server string) *rest.Config {
	read := func(ref corev1.SecretKeySelector) []byte { return s.secret(ref.Name, ref.Key) }
	tls := e.TLSConfig
	return &rest.Config{Host: server, TLSClientConfig: rest.TLSClientConfig{
		ServerName: tls.ServerName, CAData: read(tls.CA.Secret), CertData: read(tls.Cert.Secret), KeyData: read(tls.KeySecret),
	}}
}

// startPod runs a controller with the flags of the installed Deployment. mount gives it that one's volume, as a kubelet would.
// Until then the files are the local cluster's own, which the check for readiness needs. So each mount is a rotation.
func (s space) startPod() (controller *localcluster.Manager, mount func()) {
	pod := must(s.Client.AppsV1().Deployments(s.name).Get(s.Context(), "kube-hpa", metav1.GetOptions{}))(s.T).Spec.Template.Spec
	container, volume, dir := pod.Containers[0], pod.Volumes[0].Secret, s.TempDir()
	write := func(name string, data []byte) {
		clustertest.Must(s.T, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	for name, local := range map[string]string{"server.crt": "serving.crt", "server.key": "serving.key", "ca.crt": "ca.crt"} {
		write(name, must(os.ReadFile(filepath.Join(s.Dir, local)))(s.T))
	}
	flags := []string{noElection}
	for _, flag := range container.Args {
		flags = append(flags, strings.Replace(flag, container.VolumeMounts[0].MountPath, dir, 1))
	}
	return clustertest.StartController(s.T, s.Cluster, localcluster.ControllerOptions{Flags: flags}), func() {
		for _, item := range volume.Items {
			write(item.Path, s.secret(volume.SecretName, item.Key))
		}
	}
}

// expectAnswer waits until a request for the path ends with an error that is wanted.
func expectAnswer(t *testing.T, config *rest.Config, path string, wanted func(error) bool) {
	t.Helper()
	clustertest.Eventually(t, func() error {
		client := must(discovery.NewDiscoveryClientForConfig(config))(t).RESTClient()
		_, err := client.Get().AbsPath(path).DoRaw(t.Context())
		if !wanted(err) {
			return fmt.Errorf("%s%s: got the error %w", config.Host, path, err)
		}
		return nil
	})
}

// No Prometheus Operator runs here, so the test writes the scrape that the ServiceMonitor describes.
func TestTheServiceMonitorScrapesWithCertificatesThatOpenNothingElse(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, controlPlane())
	s, own := newSpace(t, c), space{t, c, "kube-hpa"}
	s.apply(serviceMonitorCRD)
	s.expect([]string{"get", "servicemonitors"})
	upgrade := []string{"upgrade", "kube-hpa", deployDir + "/chart", "--set=monitoring.serviceMonitor=true,monitoring.labels.release=mine"}
	helm(t, c, append(upgrade, "--install", "--create-namespace")...)
	s.createData()
	controller, mount := own.startPod()
	mount()
	endpoint := own.endpoint()
	scraper := own.scraper(endpoint, controller.URL())

	prometheus := clustertest.StartPrometheus(t, localcluster.PrometheusOptions{Config: fmt.Sprintf(`
scrape_configs:
- job_name: kube-hpa
  scrape_interval: 5s
  scheme: %s
  honor_labels: %t
  tls_config: {server_name: %q, ca_file: %q, cert_file: %q, key_file: %q}
  static_configs: [{targets: [%q], labels: {namespace: kube-hpa}}]
`, endpoint.Scheme, endpoint.HonorLabels, scraper.ServerName, s.file(scraper.CAData), s.file(scraper.CertData), s.file(scraper.KeyData),
		strings.TrimPrefix(controller.URL(), "https://"))})
	query := url.QueryEscape(fmt.Sprintf("horizontal_pod_autoscaler_controller_decision_reason{namespace=%q}", s.name))
	clustertest.Eventually(t, func() error {
		if answer := must(prometheus.Get(t.Context(), "/api/v1/query?query="+query))(t); !strings.Contains(string(answer), `"hpa_name":"web"`) {
			return fmt.Errorf("no series has the HPA's namespace: %s", answer)
		}
		return nil
	})

	expectAnswer(t, scraper, "/debug/pprof/heap", apierrors.IsForbidden)
	expectAnswer(t, rest.AnonymousClientConfig(scraper), "/metrics", apierrors.IsForbidden)
	atAPIServer := rest.AnonymousClientConfig(c.Config)
	atAPIServer.CertData, atAPIServer.KeyData = scraper.CertData, scraper.KeyData
	expectAnswer(t, atAPIServer, "/metrics", apierrors.IsUnauthorized)

	helm(t, c, upgrade...)
	if !slices.Equal(own.scraper(endpoint, "").CertData, scraper.CertData) {
		t.Error("an upgrade has replaced the certificates")
	}

	t.Log("They are replaced, with no restart.")
	own.kubectl("delete", "secret", endpoint.TLSConfig.KeySecret.Name)
	helm(t, c, upgrade...)
	mount()
	next := own.scraper(endpoint, controller.URL())
	expectAnswer(t, next, "/metrics", func(err error) bool { return err == nil })
	scraper.CAData = next.CAData
	expectAnswer(t, scraper, "/metrics", apierrors.IsUnauthorized)
}

// file returns the path of a new file with the data.
func (s space) file(data []byte) string {
	path := filepath.Join(s.TempDir(), "file")
	clustertest.Must(s.T, os.WriteFile(path, data, 0o600))
	return path
}
