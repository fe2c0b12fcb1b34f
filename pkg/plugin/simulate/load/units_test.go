package load

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

func TestUnitsInNames(t *testing.T) {
	cpu := Measure{Metric: "cpu", Resource: true}
	memory := Measure{Metric: "memory", Resource: true, Bytes: true}
	custom := Measure{Metric: "backlog_mb"}
	for _, c := range []struct {
		measure Measure
		names   []string
		cell    string
		// want is the value in thousandths, or part of an error.
		want string
	}{
		{cpu, []string{"usage [millicores]", "cpu_m", "CPU (m)", "mCPU", "milliCPU", "cpu_millis"}, "750", "750"},
		{cpu, []string{"usage (millicores)"}, "750m", "750"},
		{cpu, []string{"usageNanoCores", "cpu.usage.nanocores"}, "7.5e8", "750"},
		{cpu, []string{"cpu_total", "team-m", "16 GB nodes", "CPU utilization (cores)", `sum(rate(cpu_seconds_total{pod="mb"}[5m]))`}, "2", "2000"},
		{cpu, []string{"usage (millicores)"}, "2k", "has a unit of its own, but the column's name says millicores"},
		{cpu, []string{"usage %", "cpu_pct", "CPUUtilization", "CPU (% of cores)"}, "2", "is a percentage"},
		{cpu, []string{"CPU (MHz)"}, "2", "in hertz, which is no unit of cpu"},
		{cpu, []string{"memory (MiB)"}, "2", "in MiB, which is no unit of cpu"},
		{memory, []string{"used (MiB)", "mem_mi", "working_set_bytes [MiB]"}, "2", "2097152000"},
		{memory, []string{"memoryMB", "RSS (M)"}, "2", "2000000000"},
		{memory, []string{"memory_bytes"}, "2Ki", "2048000"},
		{memory, []string{"Memory percent"}, "2", "is a percentage"},
		{custom, []string{"backlog_mb", "backlog (MB)", "busy %", "latency (ms)"}, "2", "2000"},
		{custom, []string{"requests (thousands)", "requests (k)"}, "2", "2000000"},
	} {
		for _, name := range c.names {
			file := fmt.Sprintf("time\t%s\n0s\t%s\n1m\t0\n", name, c.cell)
			l, err := Read(cli.Stdin, strings.NewReader(file), time.UTC)
			if err != nil {
				t.Fatal(err)
			}
			demand, err := l.Columns[0].Demand(c.measure)
			switch {
			case err != nil && !strings.Contains(err.Error(), c.want):
				t.Errorf("%s: want %s, got %v", name, c.want, err)
			case err == nil && fmt.Sprint(demand.Values[0].Milli) != c.want:
				t.Errorf("%s: want %s, got %d", name, c.want, demand.Values[0].Milli)
			}
		}
	}
}

func TestAGaugeMayBeNamedTotal(t *testing.T) {
	l, err := Read(cli.Stdin, strings.NewReader(matrix(`{"metric": {"__name__": "messages_total"}, "values": [[0, "1"], [15, "2"]]}`)), time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := l.Columns[0].Demand(Measure{Metric: "messages_total"}); err != nil {
		t.Errorf("an HPA that scales on that very metric is refused: %v", err)
	}
}
