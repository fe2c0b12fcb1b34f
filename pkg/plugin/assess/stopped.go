package assess

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// controllerStopped finds what no status shows, since each stays as it was last written.
func (e *Assessment) controllerStopped(ctx context.Context) []Finding {
	lease, abandoned := e.AbandonedLease(ctx)
	if !abandoned {
		return nil
	}
	controller := subject{namespace: lease.Namespace, connection: e.connection}
	message := fmt.Sprintf("nothing scales it, and its status is old: no %s has renewed the lease in %s since %s",
		lease.Name, lease.Namespace, lease.Renewed.UTC().Format(time.RFC3339))
	f := e.finding(ControllerStopped, message, "set counts by hand until you have the controller running again: "+controller.kubectl("get", "pods"))
	if lease.Name == "" {
		f = e.finding(ControllerStopped, "nothing scales it: no "+customkind.Controller+" holds a lease, so it is not installed or has never started",
			"install the chart, or see why its pods do not run: "+cli.Command(slices.Concat([]string{"kubectl"}, e.connection, []string{"get", "deployments", "-A"})...))
	}
	f.outage = "lease " + lease.Name
	return []Finding{f}
}
