package decision

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestDemandLeavesOutWhatPodsCostToStart(t *testing.T) {
	young := func(uses int) podUsing { return podUsing{uses, 240, 240, 240, 0} }
	unchanged := func(*Input) {}
	unsampled := func(in *Input) { delete(in.Readings[0].Samples, "0") }
	unready := func(in *Input) { in.Pods[0].Ready, in.Pods[0].ReadyChanged = corev1.ConditionFalse, epoch }
	const none = -1
	for name, c := range map[string]struct {
		pods []podUsing
		edit func(*Input)
		want float64
	}{
		"old pods":                     {[]podUsing{warm(40), warm(60)}, unchanged, 100},
		"a pod that warms up":          {[]podUsing{fresh(400), warm(40)}, unchanged, 80},
		"a young pod that burns":       {[]podUsing{young(400), warm(40)}, unchanged, 80},
		"a restarted pod that burns":   {[]podUsing{restarted(400), warm(40)}, unchanged, 80},
		"a young pod that is idle":     {[]podUsing{young(1), warm(40)}, unchanged, 41},
		"only young pods":              {[]podUsing{young(30), fresh(400)}, unchanged, 60},
		"only pods that warm up":       {[]podUsing{fresh(400)}, unchanged, none},
		"an old pod without a sample":  {[]podUsing{warm(0), warm(40)}, unsampled, 80},
		"a young pod without a sample": {[]podUsing{young(0), warm(40)}, unsampled, 40},
		"most pods without a sample":   {[]podUsing{warm(0), warm(40)}, func(in *Input) { unsampled(in); in.Pods[0].Twins = 1 }, none},
		"an old pod that is unready":   {[]podUsing{warm(90), warm(40)}, unready, 130},
		"a young pod that is unready":  {[]podUsing{young(90), warm(40)}, unready, 40},
		"a terminating pod":            {[]podUsing{warm(90), warm(40)}, func(in *Input) { in.Pods[0].Finished = true }, 40},
	} {
		in := warmUpInput(fixture.CPU(50), c.pods...)
		c.edit(in)
		d, found := demandOf(in, new(takeCensus(in.Pods, in.Spec)), &in.Spec.Metrics[0], &in.Readings[0])
		if found != (c.want != none) || found && (d.total != c.want || d.perReplica != 50) {
			t.Errorf("%s: got %+v and %t, want %g", name, d, found, c.want)
		}
	}
}

func TestAPartialTotalIsNoDemand(t *testing.T) {
	in := newStory(4, func(*hpav2.HorizontalPodAutoscalerSpec) {}).input(0, 4)
	in.Readings[0].Partial = true
	if d, found := demandOf(in, nil, &in.Spec.Metrics[0], &in.Readings[0]); found {
		t.Errorf("got %+v", d)
	}
}
