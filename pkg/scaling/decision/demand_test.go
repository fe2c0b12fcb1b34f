package decision

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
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
		d, found := demandOf(in, takeCensus(in.Pods, in.Spec.Strategy), &in.Spec.Metrics[0], &in.Readings[0])
		if found != (c.want != none) || found && d != (demand{c.want, 50}) {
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

// The work has a burst on the first four days. After that, only the pods that look-ahead adds make the total rise.
func TestLookAheadDoesNotFeedItself(t *testing.T) {
	for name, c := range map[string]struct{ idle, burn int }{"idle CPU": {idle: 250}, "a costly start": {burn: 600}, "both": {200, 300}} {
		spec := fixture.Spec("web", fixture.Resource(corev1.ResourceCPU, fixture.Average("1")))
		spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{
			ScaleUp: fixture.Rules(0, fixture.PodsPer(100, 15)), ScaleDown: fixture.Rules(300, fixture.PodsPer(100, 15)),
		}
		in := &Input{Spec: NewSpec(&spec, hpav2.LabelSelector, defaults), Replicas: 5}
		in.Spec.LookAhead = 2 * time.Minute
		history, most := NewHistory(FromCreation), make([]int32, 16)
		for at := time.Duration(0); at < 16*forecast.Day; at += time.Minute {
			day, work := at/forecast.Day, 3000
			if day < 4 && at%forecast.Day/time.Hour == 9 {
				work = 12000
			}
			in.Now, in.Began = epoch.Add(at), epoch.Add(at)
			serve(in, work, c.idle, c.burn)
			d := Decide(in, history)
			history.Advance(in, Assume(d, in.Now))
			most[day] = max(most[day], d.Desired)
			in.Replicas = d.Desired
		}
		// The extra pods last for four days without the burst, and then leave an echo that fades.
		burst, quiet := most[1], in.Replicas
		if most[4] <= quiet || most[8]-quiet > (burst-quiet)/3 || most[15] != quiet {
			t.Errorf("%s: the days' highest counts are %v, and %d is enough without a burst", name, most, quiet)
		}
	}
}

// serve gives the input its pods, which are ready at once and share the work. Each uses more for its first two minutes.
func serve(in *Input, work, idle, burn int) {
	for len(in.Pods) < int(in.Replicas) {
		pod := readyPod(fmt.Sprint(len(in.Pods)), exact.Int{})
		pod.Started, pod.ReadyChanged = in.Now, in.Now
		in.Pods = append(in.Pods, pod)
	}
	in.Pods, in.StatusReplicas = in.Pods[:in.Replicas], in.Replicas
	samples := map[string]Sample{}
	for _, pod := range in.Pods {
		uses := work/len(in.Pods) + idle
		if in.Now.Sub(pod.Started) < 2*time.Minute {
			uses += burn
		}
		samples[pod.Name] = Sample{Value: exact.Of(uses), Since: in.Now}
	}
	in.Readings = []Reading{{Samples: samples}}
}
