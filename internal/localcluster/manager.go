package localcluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apiserver/pkg/authentication/user"
)

// WorkloadControllers is a manager flag for the HPA controller and those that make its targets'
// pods. Such a manager starts sooner than one with every default controller.
const WorkloadControllers = "--controllers=horizontalpodautoscaling,deployment,replicaset,statefulset,replicationcontroller,job"

// ManagerOptions configures one controller manager. It authenticates as
// system:kube-controller-manager and runs with --use-service-account-credentials.
type ManagerOptions struct {
	Build Build
	// Gates is the value of --feature-gates, such as AllGates.
	Gates       string
	LeaderElect bool
	// Server is the URL of an API server or of a proxy. The default is the first API server.
	Server string
	// Flags come last, so they override the defaults.
	Flags []string
}

// Manager is a running kube-controller-manager or kube-hpa-controller. Get reads its /metrics and /debug/pprof.
type Manager struct {
	*Process
	endpoint
}

// StartManager adds a controller manager and waits until it is healthy, which a standby is too.
// Its controllers may still be starting.
func (c *Cluster) StartManager(ctx context.Context, options ManagerOptions) (*Manager, error) {
	const binary = "kube-controller-manager"
	name := c.uniqueName(options.Build.label(binary))
	identity, err := c.ConfigFor(cmp.Or(options.Server, c.Config.Host), user.KubeControllerManager)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := c.writeKubeconfig(name, identity)
	if err != nil {
		return nil, err
	}
	port, own, err := c.reserveEndpoint()
	if err != nil {
		return nil, err
	}
	process := &Process{
		Name: name,
		args: slices.Concat(c.servingFlags(port), []string{
			"--kubeconfig=" + kubeconfig,
			"--use-service-account-credentials",
			"--service-account-private-key-file=" + c.path("service-account.key"),
			"--root-ca-file=" + c.path("ca.crt"),
			"--flex-volume-plugin-dir=" + c.path("flex-volume"),
			fmt.Sprintf("--leader-elect=%t", options.LeaderElect),
		}, gateFlags(options.Gates), options.Flags),
		ready: own.probe("/healthz"),
	}
	if err := c.startProcess(ctx, process, options.Build.dir(), binary); err != nil {
		return nil, err
	}
	return &Manager{Process: process, endpoint: own}, nil
}

func (c *Cluster) reserveEndpoint() (int, endpoint, error) {
	port, err := c.reservePort()
	if err != nil {
		return 0, endpoint{}, err
	}
	admin, err := c.adminConfig(port)
	if err != nil {
		return 0, endpoint{}, err
	}
	own, err := newEndpoint(admin)
	return port, own, err
}
