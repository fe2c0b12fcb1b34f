package localcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/deploy"
)

// tokenLifetimeSeconds outlasts any local cluster.
const tokenLifetimeSeconds = 365 * 24 * 3600

// ControllerOptions configures one kube-hpa-controller.
type ControllerOptions struct {
	// Server is the URL of an API server or of a proxy. The default is the first API server.
	Server string
	// Flags come after the chart's, so they override them.
	Flags []string
}

// InstallChart applies deploy/crds.yaml and deploy/kube-hpa.yaml, and waits until its kinds are served. It leaves out the Deployment,
// since no container runs here: StartController stands in for one of its pods.
func (c *Cluster) InstallChart(ctx context.Context) error {
	others, _, err := splitChart()
	if err != nil {
		return err
	}
	if err := c.install(ctx, deploy.CRDs+"---\n"+others, "khpa,loadhistories"); err != nil {
		return err
	}
	return c.RouteWebhook(ctx)
}

// ChartDeployment returns the Deployment of deploy/kube-hpa.yaml.
func ChartDeployment() (*appsv1.Deployment, error) {
	_, deployment, err := splitChart()
	return deployment, err
}

// splitChart returns the rendered chart without its Deployment, and that.
func splitChart() (others string, deployment *appsv1.Deployment, err error) {
	const separator = "\n---\n"
	documents := strings.Split(deploy.Manifest, separator)
	i := slices.IndexFunc(documents, func(document string) bool { return strings.Contains(document, "\nkind: Deployment\n") })
	if i < 0 {
		return "", nil, errors.New("deploy/kube-hpa.yaml has no Deployment")
	}
	err = yaml.Unmarshal([]byte(documents[i]), &deployment)
	return strings.Join(slices.Delete(documents, i, i+1), separator), deployment, err
}

// StartController adds a kube-hpa-controller, with the flags, variables and service account that the chart gives it, and waits
// until it is healthy, which a standby is too. It needs InstallChart.
func (c *Cluster) StartController(ctx context.Context, options ControllerOptions) (*Manager, error) {
	const binary = "kube-hpa-controller"
	deployment, err := ChartDeployment()
	if err != nil {
		return nil, err
	}
	pod, name := deployment.Spec.Template.Spec, c.uniqueName(binary)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetimeSeconds))}}
	token, err := c.Client.CoreV1().ServiceAccounts(deployment.Namespace).CreateToken(ctx, pod.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("the chart's service account: %w", err)
	}
	kubeconfig, err := c.writeKubeconfig(name, &rest.Config{
		Host: cmp.Or(options.Server, c.Config.Host), BearerToken: token.Status.Token, TLSClientConfig: rest.TLSClientConfig{CAData: c.Config.CAData},
	})
	if err != nil {
		return nil, err
	}
	port, own, err := c.reserveEndpoint()
	if err != nil {
		return nil, err
	}
	webhookPort, err := c.reservePort()
	if err != nil {
		return nil, err
	}
	container := pod.Containers[0]
	process := &Process{
		Name:  name,
		args:  slices.Concat(container.Args, c.servingFlags(port), []string{"--kubeconfig=" + kubeconfig, fmt.Sprint("--webhook-port=", webhookPort)}, options.Flags),
		ready: own.probe(container.ReadinessProbe.HTTPGet.Path),
	}
	for _, variable := range container.Env {
		process.env = append(process.env, variable.Name+"="+variable.Value)
	}
	if err := c.startProcess(ctx, process, Ours.dir(), binary); err != nil {
		return nil, err
	}
	c.Webhook.add(webhookPort)
	return &Manager{Process: process, endpoint: own}, nil
}
