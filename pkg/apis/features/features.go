// Package features declares kube-hpa's feature gates and adds them to the process-wide set,
// so that --feature-gates accepts them.
package features

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/featuregate"
)

const (
	// HPASelectionStrategy enables spec.selectionStrategy.
	HPASelectionStrategy featuregate.Feature = "HPASelectionStrategy"
	// HPAConfigurableSyncPeriod enables spec.behavior.syncPeriodSeconds.
	HPAConfigurableSyncPeriod featuregate.Feature = "HPAConfigurableSyncPeriod"
	// HPAStatusDecisionTrace enables status.lastScaleDecision, status.recentRescales and status.recentInterventions.
	HPAStatusDecisionTrace featuregate.Feature = "HPAStatusDecisionTrace"
)

func init() {
	alpha := featuregate.VersionedSpecs{{Version: version.MustParse("1.37"), Default: false, PreRelease: featuregate.Alpha}}
	utilruntime.Must(utilfeature.DefaultMutableFeatureGate.AddVersioned(map[featuregate.Feature]featuregate.VersionedSpecs{
		HPASelectionStrategy:      alpha,
		HPAConfigurableSyncPeriod: alpha,
		HPAStatusDecisionTrace:    alpha,
	}))
}
