package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/component-base/metrics/testutil"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

const (
	subsystem       = "horizontal_pod_autoscaler_controller_"
	mebibyte        = 1 << 20
	decisionsMetric = subsystem + "reconciliations_total"
)

type endpoint interface {
	Get(ctx context.Context, path string) ([]byte, error)
}

type scraped testutil.Metrics

func (b *testbed) scrape(e endpoint) scraped {
	metrics := testutil.NewMetrics()
	check(testutil.ParseMetrics(string(must(e.Get(b.ctx, "/metrics"))), &metrics))
	return scraped(metrics)
}

// sum adds the series of a metric that have all the labels, each given as key=value.
func (s scraped) sum(metric string, labels ...string) (total float64) {
	for _, sample := range s[metric] {
		if !slices.ContainsFunc(labels, func(label string) bool {
			key, value, _ := strings.Cut(label, "=")
			return string(sample.Metric[testutil.LabelName(key)]) != value
		}) {
			total += float64(sample.Value)
		}
	}
	return total
}

// measurement is what happened in one window.
type measurement struct {
	seconds, betweenScrapes float64
	before, after           scraped
	// The CPU times are in seconds.
	manager, apiServer, etcd float64
}

func (b *testbed) measure(label string, m *localcluster.Manager) measurement {
	end := b.beginMeasuring(label, m)
	b.sleep(*window)
	return end()
}

func (b *testbed) beginMeasuring(label string, m *localcluster.Manager) (end func() measurement) {
	cpu := func(p *localcluster.Process) float64 { return must(must(procfs.NewProc(p.Pid())).Stat()).CPUTime() }
	// A scrape costs as much as thousands of decisions, so both fall outside the CPU readings.
	firstScrape := time.Now()
	r := measurement{before: b.scrape(m)}
	began := time.Now()
	r.manager, r.apiServer, r.etcd = -cpu(m.Process), -cpu(b.APIServer.Process), -cpu(b.Etcd)
	return func() measurement {
		r.manager, r.apiServer, r.etcd = r.manager+cpu(m.Process), r.apiServer+cpu(b.APIServer.Process), r.etcd+cpu(b.Etcd)
		r.seconds, r.betweenScrapes = time.Since(began).Seconds(), time.Since(firstScrape).Seconds()
		r.after = b.scrape(m)

		report(label, "%.0f decisions/s; a decision takes %.3f requests and %.3f ms CPU (manager %.3f, API server %.3f, etcd %.3f)",
			r.decisions()/r.seconds, r.delta("rest_client_requests_total")/r.delta(decisionsMetric), r.cost(),
			r.each(r.manager), r.each(r.apiServer), r.each(r.etcd))
		b.profile(label, m)
		return r
	}
}

func (r measurement) delta(metric string, labels ...string) float64 {
	return r.after.sum(metric, labels...) - r.before.sum(metric, labels...)
}

// decisions leaves out those made during a scrape, which takes seconds in a large cluster.
func (r measurement) decisions() float64 {
	return r.delta(decisionsMetric) * r.seconds / r.betweenScrapes
}

// each turns seconds into milliseconds for each decision.
func (r measurement) each(seconds float64) float64 { return 1000 * seconds / r.decisions() }

func (r measurement) cost() float64 { return r.each(r.manager + r.apiServer + r.etcd) }

// onTime is the percentage of our syncs that began within a second of when they were due.
func (r measurement) onTime() float64 {
	return 100 * r.delta(subsystem+"sync_lateness_seconds_bucket", "le=1") / r.delta(subsystem+"sync_lateness_seconds_count")
}

// footprint is a manager's memory, in MiB.
type footprint struct{ live, resident, peak float64 }

// memory takes the least live heap of three collections, since each also counts what was allocated while it ran.
func (b *testbed) memory(m *localcluster.Manager) footprint {
	status := must(must(procfs.NewProc(m.Pid())).NewStatus())
	f := footprint{live: math.Inf(1), resident: float64(status.VmRSS) / mebibyte, peak: float64(status.VmHWM) / mebibyte}
	for range 3 {
		must(m.Get(b.ctx, "/debug/pprof/heap?gc=1"))
		f.live = min(f.live, b.scrape(m).sum("go_gc_heap_live_bytes")/mebibyte)
	}
	return f
}

func resident(p *localcluster.Process) float64 {
	return float64(must(must(procfs.NewProc(p.Pid())).NewStatus()).VmRSS) / mebibyte
}

func (f footprint) compare(stock footprint) {
	report("  live heap", "stock %.0f MiB; ours %.0f MiB, %.2f times", stock.live, f.live, f.live/stock.live)
	report("  resident", "stock %.0f MiB; ours %.0f MiB, %.2f times", stock.resident, f.resident, f.resident/stock.resident)
	report("  peak resident", "stock %.0f MiB; ours %.0f MiB, %.2f times", stock.peak, f.peak, f.peak/stock.peak)
}

func (b *testbed) profile(label string, m *localcluster.Manager) {
	if *profiles == "" {
		return
	}
	cpu := fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", period.Seconds())
	for name, read := range map[string]func() ([]byte, error){
		"manager-cpu":   func() ([]byte, error) { return m.Get(b.ctx, cpu) },
		"manager-heap":  func() ([]byte, error) { return m.Get(b.ctx, "/debug/pprof/heap?gc=1") },
		"apiserver-cpu": func() ([]byte, error) { return b.APIServer.Get(b.ctx, cpu) },
	} {
		file := strings.NewReplacer(",", "", "%", "", " ", "-").Replace(label + " " + name + ".pprof")
		check(os.WriteFile(filepath.Join(*profiles, file), must(read()), 0o644))
	}
}
