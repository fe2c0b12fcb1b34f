package assess

// kinds has every finding, the worst first. Each is looked for in this order, and may rely on those above it.
// A new finding is a function in a file of its own, and a line here.
var kinds []Kind

// The functions refer to the table, so it cannot be a variable's initial value.
func init() {
	const all = Check | Top | Why
	kinds = []Kind{
		{InvalidManifest, Error, Check, "the API server would refuse it", nil, (*fileExam).refusals},
		{ControllerStopped, Error, all, "its controller is not running", (*Assessment).controllerStopped, nil},
		{InvalidSpec, Error, Check | Top, "its spec is invalid", (*Assessment).invalidSpec, nil},
		{TargetUnavailable, Error, Check | Top, "its target cannot be read", (*Assessment).targetUnavailable, (*fileExam).targetUnavailable},
		{ScaleFailed, Error, all, "its count is refused", (*Assessment).scaleFailed, nil},
		{PodsMissing, Error, all, "its pods do not come", (*Assessment).podsMissing, nil},
		{AmbiguousSelector, Error, all, "another HPA has its target or pods", (*Assessment).ambiguous, (*fileExam).ambiguous},
		{InvalidSelector, Error, Check | Top, "its target has no usable selector", (*Assessment).invalidSelector, nil},
		{StuckAtZero, Error, Check | Top, "at zero, and will not wake", (*Assessment).atZero, nil},
		{MissingRequest, Error, Check | Top, "a container has no request", (*Assessment).missingRequests, (*fileExam).missingRequests},
		{InvalidMetric, Error, Check | Top, "a metric is invalid", (*Assessment).invalidMetrics, (*fileExam).badSources},
		{StockInCharge, Error, all, "it asks for kube-hpa, and stock has it", (*Assessment).stockInCharge, nil},
		{NotInForce, Error, all, "a setting is ignored", (*Assessment).notInForce, (*fileExam).notInForce},
		{Fallback, Warning, Check | Top, "a fallback is in force", (*Assessment).fallback, nil},
		{Unreachable, Warning, all, "no count can bring the metric to its target", (*Assessment).unreachable, (*fileExam).unreachable},
		{UnownedPods, Warning, Check | Top, "counts pods of other workloads", (*Assessment).unownedPods, (*fileExam).unownedPods},
		{AtMaxReplicas, Warning, Check | Top, "at its maximum, and asks for more", (*Assessment).atMax, nil},
		{VPAConflict, Warning, all, "a VPA changes the request that it measures by", (*Assessment).vpaConflict, (*fileExam).vpaConflict},
		{BadAnnotation, Warning, Check | Top, "an annotation is not applied", (*Assessment).badAnnotations, nil},
		{APIWarning, Warning, Check, "the API server would warn", nil, (*fileExam).warnings},
		{ReplicasSet, Warning, Check, "its target sets spec.replicas", nil, (*fileExam).replicasSet},
		{CountDiffers, Warning, Check | Why, "stock and kube-hpa differ", (*Assessment).countDiffers, nil},
		{Flapping, Warning, Top, "the count keeps going up and down", (*Assessment).flaps, nil},
		{Paused, Warning, Check | Top, "paused", (*Assessment).paused, nil},
		{DryRun, Warning, all, "kube-hpa decides, and stock writes the count", (*Assessment).dryRun, (*fileExam).dryRun},
		{Unknown, Warning, Top, "not everything could be read", (*Assessment).unknown, nil},
		{Idle, Warning, Top, "at a minimum of 2 or more, far below its target", (*Assessment).idles, nil},
	}
}
