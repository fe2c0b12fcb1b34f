package incluster

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

// installed returns a new cluster with stock's manager, into which Helm has installed the chart with those values.
func installed(t *testing.T, values ...string) space {
	options := controlPlane()
	options.Manager = &localcluster.ManagerOptions{Build: localcluster.Stock, Flags: []string{"--controllers=horizontalpodautoscaling", quickPeriod, highQPS}}
	c := clustertest.Start(t, options)
	helm(t, c, append([]string{"install", "kube-hpa", deployDir + "/chart", "--create-namespace"}, values...)...)
	clustertest.Must(t, c.RouteWebhook(t.Context()))
	return newSpace(t, c)
}

func (s space) startReplica() *localcluster.Manager {
	return clustertest.StartController(s.T, s.Cluster, localcluster.ControllerOptions{Flags: []string{quickPeriod, highQPS}})
}

func (s space) beside() space { return newSpace(s.T, s.Cluster) }

// pausedAboveStocksCount has kube-hpa keep 5 replicas, and returns once it has refused stock's 1.
func (s space) pausedAboveStocksCount(leader *localcluster.Manager) {
	s.Helper()
	s.underStock(annotations.Paused + "=true")
	s.kubectl("label", "hpa", "web", enabled)
	s.expect(able, "<"+served.Signature, "paused")
	s.setQueue("1")
	s.expectSeries(leader, "stock_desired_replicas", 1)
}

func TestNoChangeOfLeaderLosesAReplica(t *testing.T) {
	t.Parallel()
	s := installed(t)
	paused := s.beside()
	first := s.startReplica()
	s.onSale()
	paused.pausedAboveStocksCount(first)

	var second *localcluster.Manager
	for _, change := range []func(){
		func() {
			t.Log("A rolling upgrade.")
			second = s.startReplica()
			clustertest.Must(t, first.Stop())
			s.expectSeries(second, "desired_replicas", 20)
		},
		func() {
			t.Log("The leader is killed, and stock has the status until the lease has expired.")
			standby := s.startReplica()
			second.Kill()
			s.expectSeries(standby, "stock_in_charge", 1)
			s.expect(events, "StockTookOver")
			s.expectSeries(standby, "desired_replicas", 20)
		},
	} {
		s.wantCountKept(func() { paused.wantCountKept(change) })
		s.expect(able, "<"+served.Signature, "schedule sale")
	}
}

func TestARequestThatDiesWithAReplicaLosesNoPod(t *testing.T) {
	t.Parallel()
	s := installed(t)
	s.pausedAboveStocksCount(s.startReplica())
	s.wantCountKept(s.Webhook.Sever)
}

func TestStockTakesOverWhenEveryReplicaIsGone(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(space, *localcluster.Manager){
		"killed": func(_ space, controller *localcluster.Manager) { controller.Kill() },
		"hung":   func(s space, controller *localcluster.Manager) { clustertest.Must(s.T, controller.Pause()) },
		"uninstalled": func(s space, controller *localcluster.Manager) {
			helm(s.T, s.Cluster, "uninstall", "kube-hpa")
			clustertest.Must(s.T, controller.Stop())
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := installed(t)
			idle, controller := s.beside(), s.startReplica()
			s.onSale()
			idle.underStock()
			idle.kubectl("label", "hpa", "web", enabled)
			idle.expect(able, "<"+served.Signature+"external")
			idle.setQueue("0")
			idle.expect(replicas, "<0>")
			idle.expect(events, "SuccessfulRescale kube-hpa-controller New size: 0")
			idle.kubectl("patch", "deployment", "web", "--subresource=status", "--patch", `{"status": {"replicas": 0}}`)

			end(s, controller)
			s.setQueue("40")
			idle.setQueue("3")
			s.expect(replicas, "<40>")
			idle.expect(replicas, "<3>")
			clustertest.Eventually(t, func() error {
				if message := s.kubectl(able...); strings.Contains(message, served.Signature) {
					return fmt.Errorf("the status is still kube-hpa's: %s", message)
				}
				return nil
			})
			wantText(t, s.plugin("", "top"), "StockInCharge")
		})
	}
}

func TestAnHPAStaysWithStockWhereTheWebhookIsNotReached(t *testing.T) {
	t.Parallel()
	for cause, start := range map[string]func(*testing.T) space{
		"cannot reach the webhook": func(t *testing.T) space {
			s := installed(t)
			s.Webhook.Block(true)
			s.startReplica()
			return s
		},
		"webhook.stockUsers": func(t *testing.T) space {
			s := installed(t, "--set=webhook.stockUsers={someone-else}")
			s.startReplica()
			return s
		},
		"webhook.targets": func(t *testing.T) space {
			s := installed(t, "--set=webhook.targets={statefulsets.apps,replicationcontrollers}")
			s.startReplica()
			return s
		},
	} {
		t.Run(cause, func(t *testing.T) {
			s := start(t)
			s.underStock(sale)
			s.wantCountKept(func() {
				s.kubectl("label", "hpa", "web", enabled)
				s.expect(events, served.NotReachedReason, cause)
			})
			wantText(t, s.plugin("", "check"), "StockInCharge", cause, "!NotInForce")
			s.setQueue("3")
			s.expect(replicas, "<3>")
		})
	}
}

func TestAFirewallThatComesLaterStartsNoFight(t *testing.T) {
	t.Parallel()
	s := installed(t)
	s.startReplica()
	s.onSale()
	s.Webhook.Block(true)
	s.expect(replicas, "<5>")
	s.expect(events, served.NotReachedReason)
	s.expect(replicas, "<5>")
	s.wantCountKept(func() {})
	s.Webhook.Block(false)
	s.expect(replicas, "<20>")
}

func TestTheCertificateIsMadeAnewWhileTheWebhookWorks(t *testing.T) {
	t.Parallel()
	s := installed(t)
	s.startReplica()
	s.onSale()
	secrets := s.Client.CoreV1().Secrets("kube-hpa")
	secret := must(secrets.Get(t.Context(), "kube-hpa-webhook", metav1.GetOptions{}))(t)
	old := string(secret.Data[corev1.TLSCertKey])
	delete(secret.Data, corev1.TLSPrivateKeyKey)
	s.wantCountKept(func() {
		must(secrets.Update(t.Context(), secret, metav1.UpdateOptions{}))(t)
		clustertest.Eventually(t, func() error {
			configuration := must(s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(t.Context(), secret.Name, metav1.GetOptions{}))(t)
			if bundle := string(configuration.Webhooks[0].ClientConfig.CABundle); bundle == old || !strings.HasSuffix(bundle, old) {
				return fmt.Errorf("the bundle does not have a new certificate and the old one:\n%s", bundle)
			}
			return nil
		})
		// The next round serves the new one.
		time.Sleep(11 * time.Second)
		s.Webhook.Block(false)
	})
}
