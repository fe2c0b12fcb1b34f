package scaling

import (
	"fmt"

	"github.com/kube-hpa/kube-hpa/pkg/annotations"
)

// The plugin finds these words in the decisions and events of every release, so they must not change.

const noSuchSetting = "there is no such setting"

// gateOf has the annotations that need a feature gate.
var gateOf = map[string]string{annotations.SelectionStrategy: "HPASelectionStrategy", annotations.SyncPeriodSeconds: "HPAConfigurableSyncPeriod"}

func ignored(key, because string) string {
	return fmt.Sprintf("annotation %s is ignored, because %s", key, because)
}

func gateIsOff(key string) string {
	return fmt.Sprintf("the %s feature gate is off on the controller manager", gateOf[key])
}

// UnknownReport returns what a controller says of an annotation that it does not know.
func UnknownReport(key string) string { return ignored(key, noSuchSetting) }

// GateReport returns what a controller says of an annotation whose gate is off, or "" for one that needs none.
func GateReport(key string) string {
	if gateOf[key] == "" {
		return ""
	}
	return ignored(key, gateIsOff(key))
}
