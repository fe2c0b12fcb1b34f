package decision

import (
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

func TestTwinsCountAsSeparatePods(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in, history := drawSync(t, drawSpec(t))
		twins := rapid.SliceOfN(rapid.Int32Range(0, 3), len(in.Pods), len(in.Pods)).Draw(t, "twins")
		originals := in.Pods

		for i, pod := range originals {
			for n := range twins[i] {
				twin := pod
				twin.PodState = new(*pod.PodState)
				twin.Name += fmt.Sprint("-", n)
				in.Pods = append(in.Pods, twin)
				for _, reading := range in.Readings {
					if sample, found := reading.Samples[pod.Name]; found {
						reading.Samples[twin.Name] = sample
					}
				}
			}
		}
		want := Decide(in, history)

		for _, twin := range in.Pods[len(originals):] {
			for _, reading := range in.Readings {
				delete(reading.Samples, twin.Name)
			}
		}
		in.Pods = originals
		for i, pod := range originals {
			in.Pods[i].Twins = twins[i]
			for _, reading := range in.Readings {
				if sample, found := reading.Samples[pod.Name]; found {
					sample.Value = sample.Value.Mul(exact.Of(1 + twins[i]))
					reading.Samples[pod.Name] = sample
				}
			}
		}
		if got := Decide(in, history); !reflect.DeepEqual(got, want) {
			t.Errorf("with twins: %+v\nwith separate pods: %+v", got, want)
		}
	})
}
