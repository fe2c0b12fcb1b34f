package faults

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

const (
	canonical = "horizontal-pod-autoscaler-controller"
	alias     = "horizontalpodautoscaling"
)

// selection is one way to say whether and when a manager runs the HPA controller.
type selection struct {
	// controllers has a word for each --controllers flag.
	controllers string
	// migrate is a controller and the component that leader migration gives it to.
	migrate [2]string
	// taken is a lease that someone else holds at first, "main" or "migration". With migrate, it
	// must be "migration", or the manager exits as it starts.
	taken  string
	scales bool
	// onceFree is what happens when that lease is given up.
	onceFree outcome
}

type outcome int

const (
	notTried outcome = iota
	startsScaling
	// Stock v1.37 exits when it gains the migration lease, because it registers its informers'
	// name a second time. Ours runs the same code. A release that mends this fails the test.
	exits
)

var selections = map[string]selection{
	"name":                     {controllers: canonical, scales: true},
	"alias in a repeated flag": {controllers: "ttl " + alias, scales: true},
	"star":                     {controllers: "*", scales: true},
	"star minus name":          {controllers: "*,-" + canonical},
	"minus alias before star":  {controllers: "-" + alias + ",*"},
	"not listed":               {controllers: "ttl"},
	"on before off":            {controllers: alias + ",-" + canonical, scales: true},
	"off before on":            {controllers: "-" + alias + "," + canonical + ",ttl"},

	"lease taken":                    {controllers: alias, taken: "main", onceFree: startsScaling},
	"another controller is migrated": {controllers: alias, migrate: [2]string{"node-route-controller", "*"}, taken: "migration", scales: true},
	"migrated to this component":     {controllers: alias + ",ttl", migrate: [2]string{canonical, "kube-controller-manager"}, taken: "migration", onceFree: exits},
	"migrated to another component":  {controllers: alias + ",ttl", migrate: [2]string{canonical, "cloud-controller-manager"}, taken: "migration", onceFree: exits},
}

// Every manager here sees one HPA that needs scaling, and its proxy refuses the write.
func TestControllerRunsWhenStocksWould(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, clusterOptions)
	allowAnyLease(t, c)
	w := newWorkload(t, c, minReplicas)
	w.setDemand(maxReplicas)
	w.autoscale(t, autoscalingv2.ExternalMetricSourceType, 1)
	for name, s := range selections {
		t.Run(name, func(t *testing.T) {
			// A manager that found the last one's decision would have nothing to write.
			_, err := c.Client.AutoscalingV2().HorizontalPodAutoscalers(w.namespace).Patch(t.Context(), appName,
				types.MergePatchType, []byte(`{"status":{"conditions":null}}`), metav1.PatchOptions{}, "status")
			clustertest.Must(t, err)
			var running sync.WaitGroup
			for _, build := range []localcluster.Build{localcluster.Stock, localcluster.Ours} {
				running.Go(func() { t.Run(build.String(), func(t *testing.T) { s.check(t, c, build) }) })
			}
			running.Wait()
		})
	}
}

// sightings are what a proxy has seen of its manager.
type sightings struct {
	// settled: the manager has started its controllers, or has found its lease taken.
	settled, scaleWrite, decision atomic.Bool
}

func (s selection) check(t *testing.T, c *localcluster.Cluster, build localcluster.Build) {
	leases := clustertest.Namespace(t, c)
	if s.taken != "" {
		takeLease(t, c, leases, s.taken)
	}
	var seen sightings
	p := newProxy(t, c, &journal{}, build.String())
	p.tamperWith(func(c call) (*http.Response, error) { return s.watch(c, &seen) })
	m := startManager(t, p, localcluster.ManagerOptions{Build: build, LeaderElect: true, Flags: s.flags(t, leases)})

	if !s.scales {
		awaitFlag(t, &seen.settled, "the manager has not settled")
		time.Sleep(2 * period)
		if seen.scaleWrite.Load() {
			t.Fatal("the manager tried to scale")
		}
		if s.onceFree == notTried {
			return
		}
		clustertest.Must(t, c.Client.CoordinationV1().Leases(leases).Delete(t.Context(), s.taken, metav1.DeleteOptions{}))
	}
	if s.onceFree == exits {
		m.awaitExit(t)
		if cause := "is already registered"; !strings.Contains(m.Log(), cause) {
			t.Errorf("the manager exited without saying %q", cause)
		}
		return
	}
	awaitFlag(t, &seen.scaleWrite, "the manager has not tried to scale")
	if build == localcluster.Ours {
		awaitFlag(t, &seen.decision, "our controller has not written a decision")
	}
	// Stock's controller logs its start from this file.
	if runs := strings.Contains(m.Log(), " horizontal.go:"); runs != (build == localcluster.Stock) {
		t.Errorf("whether stock's controller runs: got %t", runs)
	}
}

func (s selection) watch(c call, seen *sightings) (*http.Response, error) {
	switch {
	case c.isScaleWrite():
		seen.scaleWrite.Store(true)
		return c.refuse(http.StatusForbidden)
	case c.isStatusWrite() && bytes.Contains(c.body(), []byte(hpav2.ReasonUpdateFailed)):
		seen.decision.Store(true)
	case c.Verb == "watch" && c.Resource == "nodes", c.Name == "main" && s.taken == "main":
		seen.settled.Store(true)
	}
	return c.forward()
}

func (s selection) flags(t *testing.T, leases string) []string {
	flags := []string{"--leader-elect-resource-namespace=" + leases, "--leader-elect-resource-name=main"}
	// A busy machine must not cost a manager its lease: nothing restarts it here.
	flags = append(flags, "--leader-elect-lease-duration=2m", "--leader-elect-renew-deadline=1m")
	for _, value := range strings.Fields(s.controllers) {
		flags = append(flags, "--controllers="+value)
	}
	if s.migrate[0] == "" {
		return flags
	}
	path := filepath.Join(t.TempDir(), "migration.yaml")
	clustertest.Must(t, os.WriteFile(path, fmt.Appendf(nil, `
apiVersion: controllermanager.config.k8s.io/v1
kind: LeaderMigrationConfiguration
leaderName: migration
controllerLeaders: [{name: %q, component: %q}]`, s.migrate[0], s.migrate[1]), 0o600))
	return append(flags, "--enable-leader-migration", "--leader-migration-config="+path)
}

// allowAnyLease lets each manager have leases of its own. Its stock role names just one.
func allowAnyLease(t *testing.T, c *localcluster.Cluster) {
	for _, command := range []string{
		"create clusterrole leases --verb=get,create,update --resource=leases",
		"create clusterrolebinding leases --clusterrole=leases --user=system:kube-controller-manager",
	} {
		_, err := c.APIServer.Kubectl(t.Context(), localcluster.Stock, "", strings.Fields(command)...)
		clustertest.Must(t, err)
	}
}

func takeLease(t *testing.T, c *localcluster.Cluster, namespace, name string) {
	_, err := c.Client.CoordinationV1().Leases(namespace).Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: ptr.To("someone-else"), LeaseDurationSeconds: ptr.To[int32](3600), RenewTime: ptr.To(metav1.NowMicro())},
	}, metav1.CreateOptions{})
	clustertest.Must(t, err)
}

func awaitFlag(t *testing.T, flag *atomic.Bool, otherwise string) {
	t.Helper()
	clustertest.Eventually(t, func() error {
		if !flag.Load() {
			return errors.New(otherwise)
		}
		return nil
	})
}
