package decision

import hpav2 "github.com/kube-hpa/api/autoscaling/v2"

// KubeHPA has every rule that chooses a count, in the order in which they apply. A new rule is a function in a file
// of its own, and a line here. A rule has an Effect if stock lacks it, and then a row in docs/differences.md.
var KubeHPA = &Algorithm{
	arithmetic: exactArithmetic{},

	changes: []changeRule{
		{Rule{"Policies", "a write that failed but was applied counts against the policies"}, confirmWrite},
		{Rule{Name: "Pause"}, restartWindowAfterPause},
		{Rule{Name: "Schedules"}, stepDownFromSchedule},
		{Rule{Name: "Dry run"}, followNativeHPA},
	},

	samples: []sampleRule{
		{Rule{"Partial samples", "a container's usage is missing or negative, so its pod can raise the count but not lower it"}, setPartialSampleAside},
		{Rule{Name: "Missing requests"}, addWithoutRequest},
		{Rule{Name: "Unknown owners"}, addWithUnknownOwner},
		{Rule{Name: "Starting pods"}, addStarting},
		{Rule{Name: "Warm-up"}, addWarming},
		{Rule{"Restarts", "kube-hpa ignores the CPU of a container that is warming up after a restart"}, addRestarted},
		{Rule{Name: "Missing samples"}, addWithoutSample},
	},

	proposal: []proposalRule{
		{Rule{"Direction", "too few pods do not shrink an overloaded target, and a rollout's surplus does not grow one"}, keepDirection},
		{Rule{"Not a number", "stock reads a value that is missing, NaN or infinite as no load"}, distrustNaN},
		{Rule{"Most pods", "the count does not fall while most pods are above target"}, keepWhileMostAreAbove},
		{Rule{"Just ready", "a scale-down leaves room for the load of ready pods whose sample is from before"}, countJustReadyPods},
		{Rule{"Revisions", "in a rollout, kube-hpa gives the busiest revision the replicas that it needs"}, followBusiestRevision},
		{Rule{Name: "Samples set aside"}, weighSamplesSetAside},
		{Rule{"Gone pods", "the samples of unknown pods can raise the count, but not lower it"}, weighUnknownPods},
		{Rule{"Replaced target", "what the pods of a deleted target ask for is not remembered"}, distrustPodsOfOldTarget},
		{Rule{Name: "Short period"}, awaitNewSamples},
		{Rule{Name: "Warm-up"}, raiseWhileAllWarm},
		{Rule{Name: "Chance"}, allowForChance},
	},

	windows: []windowRule{
		{Rule{"Outage", "after a long outage the scale-down window starts again"}, restartWindowAfterOutage},
		{Rule{"Stabilization", "the window adds replicas only while the target may be overloaded"}, stopAfterSpike},
		{Rule{Name: "Dry run"}, keepNativeRescale},
	},

	limits: limits,
}

// limits take the highest proposal to the count that is written: the windows, look-ahead, the bounds and the policies.
var limits = []limit{
	{hpav2.ConstraintInvalidMetrics, (*draft).blockScaleDown},
	{hpav2.ConstraintStabilization, (*draft).stabilizeUnlessAhead},
	{hpav2.ConstraintLookAhead, (*draft).lookAhead},
	{hpav2.ConstraintFallback, (*draft).fallBack},
	{hpav2.ConstraintMaxReplicas, (*draft).capAtMaximum},
	{hpav2.ConstraintMinReplicas, (*draft).raiseToMinimum},
	{hpav2.ConstraintScalingPolicy, (*draft).limitStep},
	{hpav2.ConstraintMinReplicas, (*draft).wakeToMinimum},
}
