package localcluster

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// ConfigFor returns the credentials of any user for the server at a URL, with no rate limit.
func (c *Cluster) ConfigFor(url, username string, groups ...string) (*rest.Config, error) {
	pair, err := c.pki.ca.issueClient(username, groups...)
	if err != nil {
		return nil, err
	}
	return &rest.Config{
		Host:            url,
		QPS:             -1,
		TLSClientConfig: rest.TLSClientConfig{CAData: encodeCert(c.pki.ca.cert.Raw), CertData: pair.cert, KeyData: pair.key},
	}, nil
}

func (c *Cluster) adminConfig(port int) (*rest.Config, error) {
	return c.ConfigFor("https://"+address(port), "admin", user.SystemPrivilegedGroup)
}

func (c *Cluster) writeKubeconfig(name string, config *rest.Config) (string, error) {
	const entry = "kube-hpa"
	path := c.path(name + ".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{entry: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{entry: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry}},
		CurrentContext: entry,
	}, path)
}

// endpoint is a process's own HTTP server, as seen by an administrator.
type endpoint struct {
	url    string
	client *http.Client
}

func newEndpoint(config *rest.Config) (endpoint, error) {
	client, err := rest.HTTPClientFor(config)
	return endpoint{url: config.Host, client: client}, err
}

// URL returns the address of the server.
func (e endpoint) URL() string { return e.url }

// Get returns the body at a path such as /metrics or /debug/pprof/profile?seconds=10.
func (e endpoint) Get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.url+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := e.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s: %s", path, response.Status, body)
	}
	return body, err
}

func (e endpoint) probe(path string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := e.Get(ctx, path)
		return err
	}
}

// Serve runs a handler until Close, with a certificate that the cluster's clients trust, and
// returns its URL. It authenticates no one. It suits a proxy for ManagerOptions.Server.
func (c *Cluster) Serve(handler http.Handler) (string, error) {
	port, err := c.serve(handler, nil)
	return "https://" + address(port), err
}

func (c *Cluster) serve(handler http.Handler, clients *authority) (int, error) {
	config, err := c.pki.serverTLS(clients)
	if err != nil {
		return 0, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		return 0, err
	}
	server := &http.Server{
		Handler:           handler,
		TLSConfig:         config,
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0), // killed clients break handshakes
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	c.onClose(func() { _ = server.Close() })
	return listener.Addr().(*net.TCPAddr).Port, nil
}

// servingFlags are those that the API server, the manager and metrics-server have in common.
func (c *Cluster) servingFlags(port int) []string {
	return []string{
		"--bind-address=" + loopback,
		fmt.Sprintf("--secure-port=%d", port),
		"--tls-cert-file=" + c.path("serving.crt"),
		"--tls-private-key-file=" + c.path("serving.key"),
		"--client-ca-file=" + c.path("ca.crt"),
	}
}

func gateFlags(gates string) []string {
	if gates == "" {
		return nil
	}
	return []string{"--feature-gates=" + gates}
}
