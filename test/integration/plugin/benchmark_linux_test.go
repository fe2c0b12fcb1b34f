package plugin

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// BenchmarkAllNamespaces runs check -A and top -A on 5,000 HPAs that stock runs, of which a tenth are in trouble.
func BenchmarkAllNamespaces(b *testing.B) {
	for _, c := range []struct {
		name string
		fleet
	}{
		{"cpu", fleet{namespaces: 5}},
		{"cpu", fleet{namespaces: 100}},
		{"cpu", fleet{namespaces: 5000}},
		{"rollouts", fleet{namespaces: 100, rollouts: true}},
		{"external", fleet{namespaces: 100, external: true}},
		{"both", fleet{namespaces: 500, rollouts: true, external: true}},
	} {
		b.Run(fmt.Sprint(c.name, "-in-", c.namespaces), func(b *testing.B) {
			c.hpas, c.managed = 5000, true
			cluster := c.start(b)
			b.Run("check", func(b *testing.B) {
				showWork(b, cluster)
				measure(b, cluster, "500 findings in 5,000 HPAs.\n", "check", "-A")
			})
			b.Run("top", func(b *testing.B) { measure(b, cluster, " 1 pod unschedulable", "top", "-A") })
		})
	}
}

// showWork writes one status, as a manager would have in the time that the cluster took to start.
func showWork(b *testing.B, c *localcluster.Cluster) {
	patch := fmt.Appendf(nil, `{"status":{"lastScaleTime":%q}}`, time.Now().Format(time.RFC3339))
	options := metav1.PatchOptions{FieldManager: "kube-controller-manager"}
	must(c.Client.AutoscalingV2().HorizontalPodAutoscalers("ns-0").Patch(b.Context(), "web-0", types.MergePatchType, patch, options, "status"))(b)
}

func (f fleet) start(b *testing.B) *localcluster.Cluster {
	c := clustertest.Start(b, stockCluster)
	if f.rollouts {
		clustertest.Must(b, rollout.Install(b.Context(), c.Config))
	}
	f.seed(b, c)
	// The last pod shows that the API server and the adapter have caught up.
	clustertest.Eventually(b, func() error {
		body, err := c.APIServer.Get(b.Context(), fmt.Sprintf("/apis/metrics.k8s.io/v1beta1/namespaces/ns-%d/pods", (f.hpas-1)%f.namespaces))
		if last := fmt.Sprintf("web-%d-%d", f.hpas-1, benchPods-1); err != nil || !bytes.Contains(body, []byte(last)) {
			return fmt.Errorf("no sample of %s: %w", last, err)
		}
		return nil
	})
	return c
}

// measure runs the plugin, which must print what is wanted.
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
		err := cmd.Wait()
		hasFindings := args[0] == "check" && cmd.ProcessState.ExitCode() == 1
		if err != nil && !hasFindings || !strings.Contains(output.String(), want) {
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
