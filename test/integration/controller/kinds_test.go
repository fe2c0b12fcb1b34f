package controller

import (
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

// hpaKind is all that differs between the ways to serve an HPA.
type hpaKind struct {
	name, shortName string
	client          func(*rest.Config) (hpaclient.AutoscalingV2Interface, error)
	// cluster has the controller, with those flags, and the named controllers of the manager.
	cluster func(flags []string, controllers ...string) localcluster.Options
	// start adds the controller to a cluster that has none. It talks to the server at a URL, or to the cluster's own.
	start func(s space, server string)
	// role is the ClusterRole with which the controller lists workloads.
	role string
	// labelled is set if each namespace gets the label.
	labelled bool
}

// quick has a short global period, which lets changes that can wait be written soon.
var quick = []string{"--horizontal-pod-autoscaler-sync-period=1s", "--kube-api-qps=200", "--kube-api-burst=200"}

var kinds = []hpaKind{{
	name: "native", shortName: customkind.NativeShortName, role: "system:kube-controller-manager",
	client: func(config *rest.Config) (hpaclient.AutoscalingV2Interface, error) {
		return hpaclient.NewForConfig(config)
	},
	cluster: func(flags []string, controllers ...string) localcluster.Options {
		return localcluster.Options{
			APIServer: localcluster.APIServerOptions{Gates: localcluster.AllGates}, Metrics: localcluster.AdapterMetrics,
			Manager: &localcluster.ManagerOptions{Gates: localcluster.AllGates, Flags: managerFlags(flags, controllers...)},
		}
	},
	start: func(s space, server string) {
		clustertest.StartManager(s.T, s.Cluster, localcluster.ManagerOptions{Gates: localcluster.AllGates, Flags: managerFlags(quick), Server: server})
	},
}, {
	name: "custom", shortName: customkind.ShortName, role: "kube-hpa:controller",
	client: customkind.NewClient,
	cluster: func(flags []string, controllers ...string) localcluster.Options {
		return localcluster.Options{
			APIServer: clustertest.StockAPIServer(), Metrics: localcluster.AdapterMetrics,
			Manager:    &localcluster.ManagerOptions{Build: localcluster.Stock, Flags: managerFlags(flags, append(controllers, "clusterrole-aggregation")...)},
			Controller: &localcluster.ControllerOptions{Flags: append([]string{"--leader-elect=false"}, flags...)},
		}
	},
	start: func(s space, server string) {
		clustertest.StartController(s.T, s.Cluster, localcluster.ControllerOptions{Flags: quick, Server: server})
	},
}, {
	// The API server is ours, so that the decisions can be read. The manager is stock's.
	name: "labelled", shortName: customkind.NativeShortName, role: "kube-hpa:controller", labelled: true,
	client: func(config *rest.Config) (hpaclient.AutoscalingV2Interface, error) {
		return hpaclient.NewForConfig(config)
	},
	cluster: func(flags []string, controllers ...string) localcluster.Options {
		return localcluster.Options{
			APIServer: localcluster.APIServerOptions{Gates: localcluster.AllGates}, Metrics: localcluster.AdapterMetrics,
			Manager:    &localcluster.ManagerOptions{Build: localcluster.Stock, Flags: managerFlags(flags, append(controllers, "clusterrole-aggregation")...)},
			Controller: &localcluster.ControllerOptions{Flags: append([]string{"--leader-elect=false"}, flags...)},
		}
	},
	start: func(s space, server string) {
		clustertest.StartManager(s.T, s.Cluster, localcluster.ManagerOptions{Build: localcluster.Stock, Flags: managerFlags(quick)})
		clustertest.StartController(s.T, s.Cluster, localcluster.ControllerOptions{Flags: quick, Server: server})
	},
}}

func (k hpaKind) hasChart() bool { return k.isCustom() || k.labelled }

func (k hpaKind) isCustom() bool { return k.shortName == customkind.ShortName }

func managerFlags(flags []string, controllers ...string) []string {
	return append(slices.Clone(flags), "--controllers="+strings.Join(append(controllers, "horizontalpodautoscaling"), ","))
}

// withoutController returns a namespace in a new cluster that serves the kind.
func withoutController(t *testing.T, serverFlags ...string) space {
	options := kind.cluster(nil)
	options.APIServer.Flags, options.Manager, options.Controller = serverFlags, nil, nil
	c := clustertest.Start(t, options)
	if kind.hasChart() {
		clustertest.Must(t, c.InstallChart(t.Context()))
	}
	return newSpace(t, c)
}

// controller returns the process that serves the kind.
func (s space) controller() *localcluster.Manager {
	if kind.hasChart() {
		return s.Controller
	}
	return s.Manager
}

// allow lets the chart's controller list a resource, as the manager may list any.
func (s space) allow(group, resource string) {
	s.Helper()
	must(s.Client.RbacV1().ClusterRoles().Create(s.Context(), &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{GenerateName: s.name, Labels: map[string]string{"kube-hpa.io/aggregate-to-controller": "true"}},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: []string{resource}, Verbs: []string{"list", "watch"}}},
	}, metav1.CreateOptions{}))(s)
}
