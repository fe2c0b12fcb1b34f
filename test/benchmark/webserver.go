package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var serveOn = flag.String("serve", "", "be a web server on this loopback address until stdin ends; the scenario sources uses that")

// serveWeb counts the requests for each service, which is their path, and prints its address.
func serveWeb() {
	requests := promauto.NewCounterVec(prometheus.CounterOpts{Name: "http_requests_total"}, []string{"service"})
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.Handler())
	mux.HandleFunc("/{service}", func(_ http.ResponseWriter, r *http.Request) { requests.WithLabelValues(r.PathValue("service")).Inc() })
	listener := must(net.Listen("tcp", *serveOn))
	fmt.Println(listener.Addr())
	go func() { log.Fatal(http.Serve(listener, mux)) }()
	must(io.Copy(io.Discard, os.Stdin))
}

// startWebServer runs serveWeb in a process of its own, until the benchmark ends.
func (b *testbed) startWebServer(ip string) netip.AddrPort {
	server := exec.CommandContext(b.ctx, must(os.Executable()), "-serve="+ip+":0")
	stdin, stdout := must(server.StdinPipe()), must(server.StdoutPipe())
	check(server.Start())
	go func() {
		_ = server.Wait()
		_ = stdin.Close()
	}()
	return netip.MustParseAddrPort(strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n'))))
}

var webClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// sendRequests sends them at random times, each to any of the servers, until the rate for each server is 0.
func (b *testbed) sendRequests(service string, servers []netip.AddrPort, perSecond *atomic.Int64) {
	for next := time.Now(); b.ctx.Err() == nil; {
		rate := float64(perSecond.Load()) * float64(len(servers))
		if rate == 0 {
			return
		}
		next = next.Add(time.Duration(rand.ExpFloat64() / rate * float64(time.Second)))
		time.Sleep(time.Until(next))
		if response, err := webClient.Get(fmt.Sprintf("http://%s/%s", servers[rand.N(len(servers))], service)); err == nil {
			_ = response.Body.Close()
		}
	}
}
