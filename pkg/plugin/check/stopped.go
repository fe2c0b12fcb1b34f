package check

import (
	"context"
	"fmt"
	"time"
)

// controllerStopped finds what no status shows, since each stays as it was last written.
func (e *exam) controllerStopped(ctx context.Context) []Finding {
	lease, abandoned := e.AbandonedLease(ctx)
	if !abandoned {
		return nil
	}
	controller := subject{namespace: lease.Namespace, connection: e.connection}
	message := fmt.Sprintf("nothing scales it, and its status is old: no %s has renewed the lease in %s since %s",
		lease.Name, lease.Namespace, lease.Renewed.UTC().Format(time.RFC3339))
	f := e.finding(ControllerStopped, message, "set counts by hand until you have the controller running again: "+controller.kubectl("get", "pods"))
	f.outage = "lease " + lease.Name
	return []Finding{f}
}
