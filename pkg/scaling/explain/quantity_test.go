package explain

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

func TestQuantities(t *testing.T) {
	memory := fixture.Resource("memory", fixture.Average("1G"))
	for _, c := range []struct {
		metric      autoscalingv2.MetricSpec
		value, want string
	}{
		{memory, "105556650666m", "103083Ki"},
		{memory, "71421952", "69748Ki"},
		{memory, "1073741000", "1048575Ki"},
		{memory, "1073741400", "1Gi"},
		{memory, "1535", "1Ki"},
		{memory, "1536", "2Ki"},
		{memory, "700500m", "701"},
		{memory, "-1536", "-2Ki"},
		{memory, "1e30", "1e30"},
		{fixture.Container("app", "ephemeral-storage", fixture.Utilization(50)), "3000", "3Ki"},
		{fixture.Resource("hugepages-2Mi", fixture.Utilization(50)), "2097100", "2Mi"},
		{fixture.Resource("cpu", fixture.Average("1Ki")), "2048500m", "2048500m"},
		{fixture.Pods("heap", "1Gi"), "1048600", "1Mi"},
		{fixture.Object("size", fixture.Average("1.5Gi")), "1048600", "1Mi"},
		{fixture.External("backlog", fixture.Average("1G")), "1048600", "1048600"},
		{fixture.External("backlog", fixture.Average("1G")), "-1e25", "-10e24"},
	} {
		spec := fixture.Spec("web", c.metric)
		m := &decision.NewSpec(&spec, hpav2.LabelSelector, &decision.Defaults{}).Metrics[0]
		got := valueStatus(m, &decision.Proposal{Value: exact.Milli(resource.MustParse(c.value))}).AverageValue.String()
		// A value that changes when it is stored would be written again at every sync.
		if stored := resource.MustParse(got); got != c.want || stored.String() != got {
			t.Errorf("%s of %s is shown as %s and stored as %s, want %s", c.value, m.Name, got, &stored, c.want)
		}
	}
}
