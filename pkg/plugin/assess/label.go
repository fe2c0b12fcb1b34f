package assess

import (
	"context"
	"fmt"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

// StockInCharge is for a native HPA whose label asks for kube-hpa, while stock has it.
const StockInCharge Code = "StockInCharge"

// missLife is a little longer than the controller waits before it tries the webhook again.
const missLife = 11 * time.Minute

func (e *Assessment) stockInCharge(ctx context.Context) []Finding {
	if e.Mode != served.On || e.Runner == live.KubeHPA {
		return nil
	}
	f := e.finding(StockInCharge, "its label asks for kube-hpa, which has not taken over yet, is late, or cannot read its metrics",
		"wait two periods, and then see what happened: "+e.kubectl("events", "--for", e.hpa()))
	if !e.ChartRuns(ctx) {
		f = e.finding(StockInCharge, "its label asks for kube-hpa, but no "+customkind.Controller+" is running", "install the chart, or see why its pods do not run").
			because("kube-hpa is not running")
		f.outage = "chart"
	} else if misses := e.warnings(ctx, e.UID, served.NotReachedReason, e.Input.Now.Add(-missLife)); len(misses) > 0 {
		f = e.finding(StockInCharge, misses[0], "change that value of the chart, or use the custom kind: "+e.plugin("convert")).because("the webhook is not reached")
		f.outage = misses[0]
	}
	for _, setting := range annotations.IgnoredByStock(e.HorizontalPodAutoscaler, e.Input.Now) {
		f.Ignored = append(f.Ignored, setting.Key)
	}
	return []Finding{f}
}

func (e *Assessment) badLabel() []Finding {
	if e.Mode != served.Unknown {
		return nil
	}
	return e.one(BadAnnotation, fmt.Sprintf("the label %s, of the HPA or its namespace, must be true, false or dry-run, so it counts as false", served.Label), e.enable())
}

func (e *Assessment) enable() string {
	return "to have the chart's controller serve it: " + e.kubectl("label", "--overwrite", e.hpa(), served.Label+"=true")
}
