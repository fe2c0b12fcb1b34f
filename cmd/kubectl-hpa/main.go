// The kubectl-hpa command is the kubectl plugin that explains, checks and simulates HPAs.
package main

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/klog/v2"

	"github.com/kube-hpa/kube-hpa/pkg/plugin"
)

// softMemoryLimit makes the collector work harder on the largest inputs, in place of letting the heap double.
const softMemoryLimit = 850 << 20

func main() {
	// Discovery and stock's controller would log the failures that the plugin reports, and sleep after each.
	klog.SetLogger(logr.Discard())
	utilruntime.ErrorHandlers = nil

	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}

	args := os.Args[1:]
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	os.Exit(plugin.Run(context.Background(), args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
