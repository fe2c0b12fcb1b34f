package simulate

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// maxListed is how many columns a message names.
const maxListed = 8

// columns finds the column of each metric.
type columns struct {
	all []*load.Column
	// chosen is the flags, by a metric's key in lower case.
	chosen map[string]*load.Column
	parsed map[*load.Column][]load.Value
}

// fullName is cpu, or app/cpu for the metric of a container.
func fullName(m *decision.Metric) string { return strings.TrimPrefix(m.Container+"/"+m.Name, "/") }

// keysOf returns what a flag may call a metric, the most exact first: its place from 1, its full name and its name.
func keysOf(metrics []decision.Metric, i int) []string {
	return []string{strconv.Itoa(i + 1), strings.ToLower(fullName(&metrics[i])), strings.ToLower(metrics[i].Name)}
}

// newColumns takes the values of --column, and the keys of all metrics.
func newColumns(l *load.Load, flags, keys []string) (*columns, error) {
	c := &columns{all: l.Columns, chosen: map[string]*load.Column{}, parsed: map[*load.Column][]load.Value{}}
	for _, flag := range flags {
		metric, name, ok := strings.Cut(flag, "=")
		key, found := strings.ToLower(strings.TrimSpace(metric)), c.named(strings.TrimSpace(name))
		if place, err := strconv.Atoi(name); len(found) == 0 && err == nil && place >= 1 && place <= len(c.all) {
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

func (c *columns) named(name string) []*load.Column {
	return slices.DeleteFunc(slices.Clone(c.all), func(column *load.Column) bool {
		return !strings.EqualFold(column.Name, name) && (column.Alias == "" || !strings.EqualFold(column.Alias, name))
	})
}

func (c *columns) list() string {
	var names []string
	for i, column := range c.all[:min(len(c.all), maxListed)] {
		names = append(names, fmt.Sprintf("%d %.80q", i+1, column.Name))
	}
	if len(c.all) > maxListed {
		names = append(names, fmt.Sprintf("and %d more", len(c.all)-maxListed))
	}
	return strings.Join(names, ", ")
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
		found := c.named(fullName(m))
		if len(found) == 0 {
			found = c.named(m.Name)
		}
		if len(metrics) == 1 && len(c.all) == 1 {
			found = c.all
		}
		if len(found) != 1 {
			return nil, fmt.Errorf("the load has %s for the metric %s; it needs one, with the total of all pods. Choose it with %s, from %s",
				cli.Count(len(found), "column"), fullName(m), cli.Command("--column", fullName(m)+"=COLUMN"), c.list())
		}
		if first, taken := byName[found[0]]; taken && !sameSeries(&metrics[first], m) {
			return nil, fmt.Errorf("metrics %d and %d differ, but both match the column %q; choose with --column %d=COLUMN, from %s", first+1, i+1, found[0].Name, i+1, c.list())
		}
		matched[i], byName[found[0]] = found[0], i
	}
	return matched, nil
}

func sameSeries(a, b *decision.Metric) bool {
	return a.Type == b.Type && a.Container == b.Container && reflect.DeepEqual(a.Selector, b.Selector) && reflect.DeepEqual(a.Object, b.Object)
}

func (c *columns) values(column *load.Column) (_ []load.Value, err error) {
	if c.parsed[column] == nil {
		c.parsed[column], err = column.Values()
	}
	return c.parsed[column], err
}
