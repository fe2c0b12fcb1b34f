// Command burn uses 20m of CPU while the file that its argument names exists.
package main

import (
	"log"
	"os"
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
	for range time.Tick(period) {
		if _, err := os.Stat(os.Args[1]); err == nil {
			spin(busy)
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
