package sources

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// warning answers as a store does that has lost a shard, which one Prometheus cannot be made to do.
type warning struct{}

func (warning) Query(context.Context, string) (model.Value, []string, error) {
	return model.Vector{{Value: 2}, {Value: 1e300}}, []string{"a shard is \x1b[31mdown"}, nil
}

func read(t *testing.T, config *Config, m *decision.Metric) decision.Reading {
	r, err := config.Read(t.Context(), &observe.Query{Namespace: "shop"}, m, &Memory{},
		func(read Query) (decision.Reading, error) { return read(t.Context()) },
		func() (decision.Reading, error) { return decision.Reading{}, errors.New("no adapter") })
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAWarningMakesTheValuePartial(t *testing.T) {
	m := &decision.Metric{Source: sourceOf(t, "prometheus: {query: a}")}
	if r := read(t, &Config{Prometheus: warning{}}, m); !r.Partial || r.Value.Float() < 1e30 || !strings.Contains(r.Note, "a shard is") || strings.Contains(r.Note, "\x1b") {
		t.Errorf("got %+v", r)
	}
	m.Object = &autoscalingv2.CrossVersionObjectReference{}
	if r := read(t, &Config{Prometheus: warning{}}, m); !strings.Contains(r.Error, "2 series for one object") {
		t.Errorf("an Object metric gets %+v", r)
	}
}

func TestASourceThatIsOffNamesItsFlag(t *testing.T) {
	for entry, flag := range map[string]string{"prometheus: {query: a}": "--prometheus-url", "pods: {port: a, series: b}": ReadPodsFlag} {
		if r := read(t, &Config{}, &decision.Metric{Source: sourceOf(t, entry)}); !strings.Contains(r.Error, flag) {
			t.Errorf("%s gets %+v", entry, r)
		}
	}
}
