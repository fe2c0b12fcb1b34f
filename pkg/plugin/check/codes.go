package check

import "slices"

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

type codeInfo struct {
	code     Code
	severity Severity
	// cause is for a finding that has none of its own.
	cause string
}

// codes is in order, the worst first.
var codes = []codeInfo{
	{InvalidManifest, Error, "the API server would refuse it"},
	{ControllerStopped, Error, "its controller is not running"},
	{InvalidSpec, Error, "its spec is invalid"},
	{TargetUnavailable, Error, "its target cannot be read"},
	{ScaleFailed, Error, "its count is refused"},
	{PodsMissing, Error, "its pods do not come"},
	{AmbiguousSelector, Error, "another HPA has its target or pods"},
	{InvalidSelector, Error, "its target has no usable selector"},
	{StuckAtZero, Error, "at zero, and will not wake"},
	{MissingRequest, Error, "a container has no request"},
	{InvalidMetric, Error, "a metric is invalid"},
	{NotInForce, Error, "a setting is ignored"},
	{UnownedPods, Warning, "counts pods of other workloads"},
	{AtMaxReplicas, Warning, "at its maximum, and asks for more"},
	{BadAnnotation, Warning, "an annotation is not applied"},
	{APIWarning, Warning, "the API server would warn"},
	{ReplicasSet, Warning, "its target sets spec.replicas"},
	{CountDiffers, Warning, "stock and kube-hpa differ"},
	{Paused, Warning, "paused"},
	{DryRun, Warning, "a native HPA has its target"},
}

// Rank is 0 for the worst code.
func (c Code) Rank() int {
	return slices.IndexFunc(codes, func(info codeInfo) bool { return info.code == c })
}
