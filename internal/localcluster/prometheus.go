package localcluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
)

// PrometheusOptions configures a Prometheus server.
type PrometheusOptions struct {
	// Config is the text of its configuration file. It may be empty.
	Config string
	// OpenMetrics, if set, has past samples for it to start with. The text ends in "# EOF".
	OpenMetrics string
	// Flags are further flags.
	Flags []string
}

// Prometheus is a running Prometheus server, which asks for no credentials. It belongs to no cluster.
type Prometheus struct {
	*Process
	endpoint
	// home has its directory and its port.
	home *Cluster
}

// StartPrometheus runs Prometheus on 127.0.0.1 until Close, and waits until it is ready.
func StartPrometheus(ctx context.Context, options PrometheusOptions) (*Prometheus, error) {
	dir, err := os.MkdirTemp("", "kube-hpa-prometheus-")
	if err != nil {
		return nil, err
	}
	p := &Prometheus{home: &Cluster{Dir: dir}}
	if err := p.start(ctx, options); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close kills the server and removes its data.
func (p *Prometheus) Close() error { return p.home.Close() }

func (p *Prometheus) start(ctx context.Context, options PrometheusOptions) error {
	binary, err := PrometheusTool("prometheus")
	if err != nil {
		return err
	}
	config, data := p.home.path("prometheus.yml"), p.home.path("data")
	if err := os.WriteFile(config, []byte(options.Config), 0o600); err != nil {
		return err
	}
	if options.OpenMetrics != "" {
		if err := p.backfill(ctx, options.OpenMetrics, data); err != nil {
			return err
		}
	}
	port, err := p.home.reservePort()
	if err != nil {
		return err
	}
	p.endpoint = endpoint{url: "http://" + address(port), client: http.DefaultClient}
	p.Process = &Process{
		Name: "prometheus", binary: binary, ready: p.probe("/-/ready"),
		args: slices.Concat([]string{"--config.file=" + config, "--storage.tsdb.path=" + data, "--web.listen-address=" + address(port)}, options.Flags),
	}
	return p.home.startProcess(ctx, p.Process, toolsDir, p.Name)
}

func (p *Prometheus) backfill(ctx context.Context, samples, data string) error {
	promtool, err := PrometheusTool("promtool")
	if err != nil {
		return err
	}
	file := p.home.path("samples.txt")
	if err := os.WriteFile(file, []byte(samples), 0o600); err != nil {
		return err
	}
	// Blocks of the usual two hours would each take a pass over the file.
	command := exec.CommandContext(ctx, promtool, "tsdb", "create-blocks-from", "--max-block-duration=744h", "openmetrics", file, data)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("promtool: %w: %s", err, output)
	}
	return nil
}

// PrometheusTool returns the path of prometheus or promtool: in _output/tools, where .ci/run unpacks them, or else on the PATH.
func PrometheusTool(name string) (string, error) {
	if path, err := Tool(name); err == nil {
		return path, nil
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("install Prometheus, or put %s in _output/tools: %w", name, err)
	}
	return path, nil
}
