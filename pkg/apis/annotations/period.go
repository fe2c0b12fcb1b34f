package annotations

import (
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// SyncPeriodSeconds stands in for spec.behavior.syncPeriodSeconds.
const SyncPeriodSeconds = Prefix + "sync-period-seconds"

var syncPeriodSeconds = Annotation{
	Key: SyncPeriodSeconds, Meaning: "The time between two syncs, in place of spec.behavior.syncPeriodSeconds", Gate: "HPAConfigurableSyncPeriod",
	UnderStock: "ignores the period", inForce: func(v *Values, _ time.Time) bool { return v.SyncPeriodSeconds > 0 },
	Lowest: hpav2.MinSyncPeriodSeconds, Highest: hpav2.MaxSyncPeriodSeconds, setNumber: func(v *Values, n int32) { v.SyncPeriodSeconds = n },
}
