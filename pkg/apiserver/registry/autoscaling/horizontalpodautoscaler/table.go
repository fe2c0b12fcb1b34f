package horizontalpodautoscaler

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/rest"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"
	"k8s.io/kubernetes/pkg/printers"
	stockprinters "k8s.io/kubernetes/pkg/printers/internalversion"
	printerstorage "k8s.io/kubernetes/pkg/printers/storage"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// kubectl shows columns of priority 1 with -o wide.
var wideColumns = []metav1.TableColumnDefinition{
	{Name: "Selection", Type: "string", Priority: 1, Description: "Which of the pods that match the target's selector count."},
	{Name: "Period", Type: "string", Priority: 1, Description: "The time between decisions."},
	{Name: "Decision", Type: "string", Priority: 1, Description: "The reason for the latest decision."},
	{Name: "Paused", Type: "string", Priority: 1, Description: "Whether a pause is in force, and when it ends."},
	{Name: "Fallback", Type: "string", Priority: 1, Description: "The count to scale up to, and how long a metric must be invalid first."},
}

// tableConvertor extends stock's table with wideColumns.
type tableConvertor struct {
	stock rest.TableConvertor
}

func newTableConvertor() tableConvertor {
	generator := printers.NewTableGenerator().With(stockprinters.AddHandlers)
	return tableConvertor{printerstorage.TableConvertor{TableGenerator: generator}}
}

func (c tableConvertor) ConvertToTable(ctx context.Context, obj, options runtime.Object) (*metav1.Table, error) {
	base, hpas, err := splitForTable(obj)
	if err != nil {
		return nil, err
	}
	table, err := c.stock.ConvertToTable(ctx, base, options)
	if err != nil {
		return nil, err
	}
	if len(table.ColumnDefinitions) > 0 {
		table.ColumnDefinitions = slices.Concat(table.ColumnDefinitions, wideColumns)
	}
	for i, hpa := range hpas {
		table.Rows[i].Cells = append(table.Rows[i].Cells, wideCells(hpa, time.Now())...)
		table.Rows[i].Object.Object = hpa
	}
	return table, nil
}

// splitForTable returns stock's form of an object or list, and our object for each of its rows.
func splitForTable(obj runtime.Object) (runtime.Object, []*autoscaling.HorizontalPodAutoscaler, error) {
	switch obj := obj.(type) {
	case *autoscaling.HorizontalPodAutoscaler:
		return stockPart(obj), []*autoscaling.HorizontalPodAutoscaler{obj}, nil
	case *autoscaling.HorizontalPodAutoscalerList:
		base := &stock.HorizontalPodAutoscalerList{ListMeta: obj.ListMeta, Items: make([]stock.HorizontalPodAutoscaler, len(obj.Items))}
		hpas := make([]*autoscaling.HorizontalPodAutoscaler, len(obj.Items))
		for i := range obj.Items {
			base.Items[i], hpas[i] = obj.Items[i].HorizontalPodAutoscaler, &obj.Items[i]
		}
		return base, hpas, nil
	default:
		return nil, nil, fmt.Errorf("a table of HorizontalPodAutoscalers cannot show %T", obj)
	}
}

func wideCells(hpa *autoscaling.HorizontalPodAutoscaler, now time.Time) []any {
	values, _ := annotations.Parse(hpa.Annotations)
	selection := ptr.Deref(values.StrategyInForce(hpa.AddedSpec.SelectionStrategy), hpav2.LabelSelector)
	period, decision, fallback := "<default>", "<none>", "<none>"
	if seconds := values.PeriodInForce(hpa.AddedSpec.SyncPeriodSeconds); seconds != nil {
		period = fmt.Sprintf("%ds", *seconds)
	}
	if d := hpa.AddedStatus.LastScaleDecision; d != nil {
		decision = string(d.Reason)
	}
	paused := strconv.FormatBool(values.PausedAt(now))
	if values.PausedAt(now) && !values.Pause.Until.IsZero() {
		paused = "until " + values.Pause.Until.Format(time.RFC3339)
	}
	if f := values.Fallback; f.Replicas > 0 {
		fallback = fmt.Sprintf("%d after %.0fs", f.Replicas, f.After.Seconds())
	}
	return []any{string(selection), period, decision, paused, fallback}
}
