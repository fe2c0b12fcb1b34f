package localcluster

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// APIServerOptions configures one API server. RBAC and aggregation are always on.
type APIServerOptions struct {
	Build Build
	// Binary, if set, is the path of another API server to run, such as one of an older release.
	Binary string
	// Gates is the value of --feature-gates, such as AllGates.
	Gates string
	// Flags come last, so they override the defaults.
	Flags []string
}

// APIServer is a running kube-apiserver, with an administrator's access to it.
type APIServer struct {
	*Process
	endpoint

	// Config has no rate limit. Copy it before changing it.
	Config     *rest.Config
	Client     kubernetes.Interface
	Kubeconfig string

	cluster *Cluster
}

// StartAPIServer adds an API server on the cluster's etcd and waits until it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context, options APIServerOptions) (*APIServer, error) {
	const binary = "kube-apiserver"
	port, err := c.reservePort()
	if err != nil {
		return nil, err
	}
	s := &APIServer{cluster: c}
	s.Process = &Process{
		Name:   c.uniqueName(options.Build.label(binary)),
		args:   slices.Concat(c.servingFlags(port), c.apiServerFlags(), gateFlags(options.Gates), options.Flags),
		ready:  s.checkReady,
		binary: options.Binary,
	}
	if err := s.connect(port); err != nil {
		return nil, err
	}
	if err := c.startProcess(ctx, s.Process, options.Build.dir(), binary); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *APIServer) connect(port int) (err error) {
	if s.Config, err = s.cluster.adminConfig(port); err != nil {
		return err
	}
	if s.endpoint, err = newEndpoint(s.Config); err != nil {
		return err
	}
	if s.Client, err = kubernetes.NewForConfig(s.Config); err != nil {
		return err
	}
	s.Kubeconfig, err = s.cluster.writeKubeconfig(s.Name, s.Config)
	return err
}

func (s *APIServer) checkReady(ctx context.Context) error {
	if _, err := s.Get(ctx, "/readyz"); err != nil {
		return err
	}
	// The system namespaces appear after readiness, this one last.
	_, err := s.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
	return err
}

func (c *Cluster) apiServerFlags() []string {
	return []string{
		"--etcd-servers=" + c.EtcdEndpoint,
		"--advertise-address=" + loopback,
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24",
		"--authorization-mode=RBAC",
		"--shutdown-watch-termination-grace-period=1s",
		// No container runs, so a pod need not wait for its service account.
		"--disable-admission-plugins=ServiceAccount",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.path("service-account.key"),
		"--service-account-signing-key-file=" + c.path("service-account.key"),
		"--requestheader-client-ca-file=" + c.path("front-proxy-ca.crt"),
		"--requestheader-allowed-names=" + frontProxyUser,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=" + c.path("front-proxy.crt"),
		"--proxy-client-key-file=" + c.path("front-proxy.key"),
	}
}

// Output is what a command printed.
type Output struct{ Stdout, Stderr string }

// Kubectl runs a kubectl against this server as an administrator, with stdin as its input. The
// error of a failed command includes its standard error.
func (s *APIServer) Kubectl(ctx context.Context, build Build, stdin string, args ...string) (Output, error) {
	binary, err := findBinary(s.cluster.output, build.dir(), "kubectl")
	if err != nil {
		return Output{}, err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+s.cluster.path("kubectl-cache"), "KUBERC=off")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String()}, err
}
