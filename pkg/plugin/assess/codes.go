package assess

import (
	"context"
	"slices"
)

// Code names a kind of finding.
type Code string

// The codes. Those from InvalidManifest on are found only in files.
const (
	ControllerStopped Code = "ControllerStopped"
	TargetUnavailable Code = "TargetUnavailable"
	AmbiguousSelector Code = "AmbiguousSelector"
	InvalidSelector   Code = "InvalidSelector"
	ScaleFailed       Code = "ScaleFailed"
	PodsMissing       Code = "PodsMissing"
	NotInForce        Code = "NotInForce"
	MissingRequest    Code = "MissingRequest"
	InvalidMetric     Code = "InvalidMetric"
	BadAnnotation     Code = "BadAnnotation"
	StuckAtZero       Code = "StuckAtZero"
	AtMaxReplicas     Code = "AtMaxReplicas"
	CountDiffers      Code = "CountDiffers"
	UnownedPods       Code = "UnownedPods"
	Paused            Code = "Paused"
	DryRun            Code = "DryRun"
	Unreachable       Code = "Unreachable"
	Flapping          Code = "Flapping"
	Unknown           Code = "Unknown"
	Idle              Code = "Idle"
	InvalidSpec       Code = "InvalidSpec"
	InvalidManifest   Code = "InvalidManifest"
	APIWarning        Code = "APIWarning"
	ReplicasSet       Code = "ReplicasSet"
)

// Severity says how bad a finding is.
type Severity string

const (
	// Error is for an HPA that cannot do its job, or part of it.
	Error Severity = "error"
	// Warning is for one that works, but perhaps not as its owner expects.
	Warning Severity = "warning"
)

// View is a set of the commands that show a kind of finding.
type View uint8

// The commands. Why shows only what its decision does not, and only Top lists events.
const (
	Check View = 1 << iota
	Top
	Why
)

// Kind is one kind of finding.
type Kind struct {
	Code     Code
	Severity Severity
	Views    View
	// Cause is for a finding that has none of its own.
	Cause string
	// inCluster and inFile look for it. Either may be nil.
	inCluster func(*Assessment, context.Context) []Finding
	inFile    func(*fileExam)
}

// Rank is 0 for the worst code.
func (c Code) Rank() int {
	return slices.IndexFunc(kinds, func(k Kind) bool { return k.Code == c })
}

// Kinds returns every kind of finding, the worst first.
func Kinds() []Kind { return kinds }

// InCluster reports whether it is looked for in a cluster.
func (k Kind) InCluster() bool { return k.inCluster != nil }

// InFiles reports whether it is looked for in manifests.
func (k Kind) InFiles() bool { return k.inFile != nil }
