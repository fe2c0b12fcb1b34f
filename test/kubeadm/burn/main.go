// Command burn uses 20m of CPU while the file that its argument names exists, and counts its rounds as requests.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	period = 500 * time.Millisecond
	busy   = period * 20 / 1000
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: burn FILE")
	}
	var rounds atomic.Int64
	page := func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintln(w, "http_requests_total", rounds.Load())
	}
	// It runs only in a pod, inside the test's node.
	go func() { log.Fatal(http.ListenAndServe(":9090", http.HandlerFunc(page))) }()
	for range time.Tick(period) {
		if _, err := os.Stat(os.Args[1]); err == nil {
			spin(busy)
			rounds.Add(1)
		}
	}
}

// spin counts CPU time and not the clock's, so that a busy machine does not lower the usage.
func spin(d time.Duration) {
	for end := cpuTime() + d; cpuTime() < end; {
		continue
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
