package main

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

const pageTargets, podsPerPageTarget, pageBytes, plainBesidePages = 100, 10, 100_000, 200

// pages measures what it costs the chart's controller to read many pods every second, and what that does to other HPAs.
func pages(b *testbed) {
	var page bytes.Buffer
	for i := 0; page.Len() < pageBytes; i++ {
		fmt.Fprintf(&page, "http_request_duration_seconds_bucket{code=\"200\",method=\"GET\",path=\"/api/v1/items/%d\",le=\"0.%d\"} %d\n", i/10, i%10, 1000*i)
	}
	var read atomic.Int64
	began := time.Now()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		read.Add(1)
		_, _ = w.Write(page.Bytes())
		for path := range 20 {
			_, _ = fmt.Fprintf(w, "http_requests_total{code=\"200\",path=\"/api/v1/items/%d\"} %.0f\n", path, time.Since(began).Seconds()*44/20)
		}
	})}
	defer func() { check(server.Close()) }()

	check(b.InstallChart(b.ctx))
	plain := b.addAutoscaled(onResources, plainBesidePages, 4)
	b.labelNamespaces(1, 4, served.On)
	for i := range pageTargets {
		var addresses []netip.AddrPort
		for j := range podsPerPageTarget {
			listener := must(net.Listen("tcp", fmt.Sprintf("127.1.%d.%d:0", i, j+1)))
			go func() { _ = server.Serve(listener) }()
			addresses = append(addresses, netip.MustParseAddrPort(listener.Addr().String()))
		}
		b.addServed(withSource, fmt.Sprint("target-", i), addresses)
	}
	b.manager(localcluster.Stock, 1, onlyHPA)
	controller := must(b.StartController(b.ctx, localcluster.ControllerOptions{}))
	measure := func(label string) (cores, memory float64) {
		b.await(func() bool { return b.scrape(controller).sum(subsystem+"stock_in_charge") == 0 })
		b.sleep(2 * period)
		b.forgetGaps(plain)
		read.Store(0)
		r := b.measure(label, controller)
		report("  pages, and the HPAs without a source", "%.0f pages/s; at most %.2f s between their samples", float64(read.Load())/r.betweenScrapes, b.longestGap(plain).Seconds())
		return r.manager / r.seconds, resident(controller.Process)
	}
	coresBefore, memoryBefore := measure("without a source")
	for i := range pageTargets {
		b.autoscaleOnRequests(withSource, fmt.Sprint("target-", i), "http_requests_total")
	}
	cores, memory := measure("with sources")
	report("  the controller takes", "%.2f cores and %.0f MiB more", cores-coresBefore, memory-memoryBefore)
}
