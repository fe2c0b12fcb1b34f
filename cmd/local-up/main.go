// Command local-up runs a whole control plane on 127.0.0.1, with a simulated node, until Ctrl-C.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/pflag"
	"k8s.io/component-base/version/verflag"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

func main() {
	serverFlags := pflag.StringArray("apiserver-flag", nil, "An extra flag for kube-apiserver, such as --apiserver-flag=--v=4. May be repeated.")
	managerFlags := pflag.StringArray("manager-flag", nil, "An extra flag for kube-controller-manager. May be repeated.")
	inCluster := pflag.Bool("in-cluster", false, "Run the unmodified control plane, with the chart and kube-hpa-controller beside it.")
	controllerFlags := pflag.StringArray("controller-flag", nil, "An extra flag for kube-hpa-controller, with --in-cluster. May be repeated.")
	pflag.Parse()
	verflag.PrintAndExitIfRequested()
	if pflag.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "local-up takes no arguments, but got %q. See --help.\n", pflag.Args())
		os.Exit(2)
	}
	if len(*controllerFlags) > 0 && !*inCluster {
		fmt.Fprintln(os.Stderr, "--controller-flag needs --in-cluster.")
		os.Exit(2)
	}
	options := localcluster.Options{
		APIServer: localcluster.APIServerOptions{Gates: localcluster.AllGates, Flags: *serverFlags},
		Manager:   &localcluster.ManagerOptions{Gates: localcluster.AllGates, Flags: *managerFlags},
	}
	if *inCluster {
		options = localcluster.Options{
			APIServer:  localcluster.APIServerOptions{Build: localcluster.Stock, Flags: *serverFlags},
			Manager:    &localcluster.ManagerOptions{Build: localcluster.Stock, Flags: *managerFlags},
			Controller: &localcluster.ControllerOptions{Flags: *controllerFlags},
		}
	}
	if err := run(options); err != nil {
		fmt.Fprintln(os.Stderr, "local-up:", err)
		os.Exit(1)
	}
}

func run(options localcluster.Options) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed pipe on standard output must not end the process before it has cleaned up.
	signal.Ignore(syscall.SIGPIPE)

	self, err := os.Executable()
	if err != nil {
		return err
	}
	bin := filepath.Dir(self)
	options.Metrics, options.Output = localcluster.RealMetrics, filepath.Dir(bin)
	options.Progress = func(part string) { fmt.Printf("Starting %s.\n", part) }
	c, err := localcluster.Start(ctx, options)
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	err = unlessInterrupted(ctx, serve(ctx, c, bin))
	fmt.Println("\nStopping the cluster and removing its data.")
	return errors.Join(err, c.Close())
}

// serve returns when the context ends or a part of the cluster does.
func serve(ctx context.Context, c *localcluster.Cluster, bin string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case err := <-c.Failed():
			cancel(err)
		case <-ctx.Done():
		}
	}()
	if err := prepare(ctx, c); err != nil {
		cancel(err)
	} else {
		printWelcome(c, bin)
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// prepare installs what the manager needs to store load histories, which the chart has already, and then the example.
func prepare(ctx context.Context, c *localcluster.Cluster) error {
	if c.Controller == nil {
		if err := c.InstallLoadHistory(ctx); err != nil {
			return err
		}
	}
	return applyExample(ctx, c)
}

func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
