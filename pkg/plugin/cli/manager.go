// Package cli has the flags and the output that the commands of kubectl hpa share.
package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	cliflag "k8s.io/component-base/cli/flag"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// Manager is the settings that the controller manager is assumed to have. No API reveals them.
type Manager struct {
	scaling.Config
	// ToleranceFlag is Config.Tolerance as the manager's flag has it.
	ToleranceFlag float64
	gates         map[string]bool
}

// NewManager adds a flag for each setting. Call Complete once they are parsed.
func NewManager(flags *pflag.FlagSet) *Manager {
	m := &Manager{Config: scaling.DefaultConfig()}
	tolerance := float64(m.Tolerance.Num.Int32()) / float64(m.Tolerance.Den.Int32())
	flags.Float64Var(&m.ToleranceFlag, "tolerance", tolerance, "The manager's --horizontal-pod-autoscaler-tolerance")
	for name, value := range m.durations() {
		flags.DurationVar(value, name, *value, "The manager's --horizontal-pod-autoscaler-"+name)
	}
	flags.Var(cliflag.NewMapStringBool(&m.gates), "feature-gates", "The manager's gates, as Name=false. All are assumed on: "+m.gateNames())
	return m
}

func (m *Manager) durations() map[string]*time.Duration {
	return map[string]*time.Duration{
		"sync-period": &m.SyncPeriod, "downscale-stabilization": &m.DownscaleWindow,
		"cpu-initialization-period": &m.CPUInitializationPeriod, "initial-readiness-delay": &m.InitialReadinessDelay,
	}
}

func (m *Manager) features() map[string]*bool {
	f := &m.Features
	return map[string]*bool{
		"HPASelectionStrategy": &f.SelectionStrategy, "HPAConfigurableSyncPeriod": &f.SyncPeriod,
		"HPAConfigurableTolerance": &f.Tolerance, "HPAScaleToZero": &f.ScaleToZero, "PodLevelResources": &f.PodLevelResources,
	}
}

func (m *Manager) gateNames() string {
	return strings.Join(slices.Sorted(maps.Keys(m.features())), ", ")
}

// Gate returns what --feature-gates says of a gate, or else the given default.
func (m *Manager) Gate(name string, byDefault bool) bool {
	if on, given := m.gates[name]; given {
		return on
	}
	return byDefault
}

// Complete checks the flags, and puts them into Config.
func (m *Manager) Complete() error {
	tolerance, err := resource.ParseQuantity(strconv.FormatFloat(m.ToleranceFlag, 'f', 9, 64))
	if err != nil || tolerance.Sign() < 0 {
		return fmt.Errorf("--tolerance must be a number of 0 or more, such as 0.1, not %v", m.ToleranceFlag)
	}
	m.Tolerance = exact.RatioOf(tolerance)
	for name, value := range m.durations() {
		if *value < 0 {
			return fmt.Errorf("--%s must not be negative", name)
		}
	}
	if m.SyncPeriod == 0 {
		return errors.New("--sync-period must be greater than 0")
	}
	for name, on := range m.gates {
		feature := m.features()[name]
		if feature == nil {
			return fmt.Errorf("--feature-gates: %q changes no count; those that do are %s", name, m.gateNames())
		}
		*feature = on
	}
	return nil
}

// String returns the settings as the flags that would give them.
func (m *Manager) String() string {
	text, durations := fmt.Sprintf("--tolerance=%v", m.ToleranceFlag), m.durations()
	for _, name := range slices.Sorted(maps.Keys(durations)) {
		text += fmt.Sprintf(" --%s=%s", name, Duration(*durations[name]))
	}
	if len(m.gates) > 0 {
		return text + " --feature-gates=" + cliflag.NewMapStringBool(&m.gates).String()
	}
	return text + ", and every feature gate on"
}
