package simulate

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// How many columns a message names, and how much of each name it shows.
const (
	maxListed     = 8
	maxNameLength = 80
)

// columns finds the column of each metric.
type columns struct {
	all []*load.Column
	// chosen is the flags, by a metric's key in lower case.
	chosen map[string]*load.Column
	// demands has each column that has been read, in that order.
	demands []*demand
}

// demand is a column as it was read for a metric.
type demand struct {
	*load.Demand
	column  *load.Column
	measure load.Measure
}

// FullName is cpu, or app/cpu for the metric of a container.
func FullName(m *decision.Metric) string { return strings.TrimPrefix(m.Container+"/"+m.Name, "/") }

// keysOf returns what a flag may call a metric, the most exact first: its place from 1, its full name and its name.
func keysOf(metrics []decision.Metric, i int) []string {
	return []string{strconv.Itoa(i + 1), strings.ToLower(FullName(&metrics[i])), strings.ToLower(metrics[i].Name)}
}

// newColumns takes the values of --column, and the keys of all metrics.
func newColumns(l *load.Load, flags, keys []string) (*columns, error) {
	c := &columns{all: l.Columns, chosen: map[string]*load.Column{}}
	for _, flag := range flags {
		metric, name, ok := strings.Cut(flag, "=")
		key := strings.ToLower(strings.TrimSpace(metric))
		found := c.named(strings.TrimSpace(name))
		place, _ := strconv.Atoi(name)
		if len(found) == 0 && place >= 1 && place <= len(c.all) {
			found = c.all[place-1 : place]
		}
		switch {
		case !ok:
			return nil, fmt.Errorf("--column must be METRIC=COLUMN, such as cpu=usage, not %q", flag)
		case !slices.Contains(keys, key):
			return nil, fmt.Errorf("--column: no HPA has a metric %q; the metric comes first, as in cpu=usage", metric)
		case len(found) != 1:
			return nil, fmt.Errorf("--column: the load has %s named %q; give the name or the number of one of %s", cli.Count(len(found), "column"), name, c.list())
		}
		c.chosen[key] = found[0]
	}
	return c, nil
}

func (c *columns) where(keep func(*load.Column) bool) []*load.Column {
	return slices.DeleteFunc(slices.Clone(c.all), func(column *load.Column) bool { return !keep(column) })
}

// named returns the columns that have the name, or else those that have it as their alias.
func (c *columns) named(name string) []*load.Column {
	found := c.where(func(column *load.Column) bool { return strings.EqualFold(column.Name, name) })
	if len(found) > 0 || name == "" {
		return found
	}
	return c.where(func(column *load.Column) bool { return strings.EqualFold(column.Alias, name) })
}

// only returns the load's column if it has just one, not counting those of text.
func (c *columns) only() []*load.Column {
	if len(c.all) == 1 {
		return c.all
	}
	numeric := c.where(func(column *load.Column) bool { return !column.IsText() })
	if len(numeric) == 1 {
		return numeric
	}
	return nil
}

func (c *columns) list() string {
	listed := c.all[:min(len(c.all), maxListed)]
	shared := sharedStart(listed)
	var names []string
	for i, column := range listed {
		name := column.Name
		if len(name) > maxNameLength && shared > 0 {
			name = "..." + name[shared:]
		}
		names = append(names, fmt.Sprintf("%d %.*q", i+1, maxNameLength, name))
	}
	if len(c.all) > maxListed {
		names = append(names, fmt.Sprintf("and %d more", len(c.all)-maxListed))
	}
	return strings.Join(names, ", ")
}

// sharedStart returns the length of the whole words with which all the names start, such as the labels that some series have in common.
func sharedStart(columns []*load.Column) int {
	first := columns[0].Name
	length := len(first)
	for _, column := range columns {
		for !strings.HasPrefix(column.Name, first[:length]) {
			length--
		}
	}
	return strings.LastIndexAny(first[:length], " ,{") + 1
}

// match returns a column for each metric. Only a flag can give one column to metrics that measure different things.
func (c *columns) match(metrics []decision.Metric) ([]*load.Column, error) {
	matched, byName := make([]*load.Column, len(metrics)), map[*load.Column]int{}
	for i := range metrics {
		m, keys := &metrics[i], keysOf(metrics, i)
		if k := slices.IndexFunc(keys, func(key string) bool { return c.chosen[key] != nil }); k >= 0 {
			matched[i] = c.chosen[keys[k]]
			continue
		}
		found := c.named(FullName(m))
		if len(found) == 0 {
			found = c.named(m.Name)
		}
		if len(metrics) == 1 && len(found) == 0 {
			found = c.only()
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("the load has %s named for the metric %s; it needs one, with the total of all pods. "+
				"If there is a series for each pod, add them up, as with sum() around the query. Or choose one with %s, from %s",
				cli.Count(len(found), "column"), FullName(m), cli.Command("--column", FullName(m)+"=COLUMN"), c.list())
		}
		if first, taken := byName[found[0]]; taken && !sameSeries(&metrics[first], m) {
			return nil, fmt.Errorf("metrics %d and %d differ, but both match the column %q; choose with --column %d=COLUMN, from %s", first+1, i+1, found[0].Name, i+1, c.list())
		}
		matched[i] = found[0]
		byName[found[0]] = i
	}
	return matched, nil
}

func sameSeries(a, b *decision.Metric) bool {
	return a.Type == b.Type && a.Container == b.Container && reflect.DeepEqual(a.Selector, b.Selector) && reflect.DeepEqual(a.Object, b.Object)
}

// demand reads a column once for all the metrics of one name.
func (c *columns) demand(column *load.Column, m *decision.Metric) (*demand, error) {
	measure := load.Measure{Metric: m.Name, Resource: m.IsResource(), Bytes: explain.CountsBytes(m), Value: m.TargetType == autoscalingv2.ValueMetricType}
	for _, d := range c.demands {
		if d.column == column && d.measure == measure {
			return d, nil
		}
	}
	parsed, err := column.Demand(measure)
	if err != nil {
		return nil, err
	}
	d := &demand{parsed, column, measure}
	c.demands = append(c.demands, d)
	return d, nil
}
