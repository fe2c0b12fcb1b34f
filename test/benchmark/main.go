// Command benchmark measures our controller manager beside stock's, with real etcd, API server and manager processes.
// It reads CPU and memory from /proc, so it needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

const period = 15 * time.Second

var (
	only     = flag.String("scenarios", "", "comma-separated scenarios to run; all if empty")
	window   = flag.Duration("window", time.Minute, "how long each measurement lasts")
	repeat   = flag.Int("repeat", 3, "how often each headline figure is measured")
	profiles = flag.String("profiles", "", "directory for CPU and heap profiles; none are taken if empty")
)

type scenario struct {
	name string
	run  func(*testbed)
}

var scenarios = []scenario{
	{"cost", cost}, {"capacity", capacity}, {"adapter", onAnAdapter}, {"small-pods", smallPods}, {"rollouts", rollouts}, {"largest", largest},
	{"crowded", crowded}, {"growth", growthInHPAs}, {"namespace", growthInOneNamespace}, {"isolation", isolation}, {"overlap", overlap},
	{"churn", churn}, {"ownership", ownership}, {"in-cluster", inCluster}, {"labelled", labelled}, {"look-ahead", lookAhead},
	{"sources", sourcesReact}, {"pages", pages},
}

func main() {
	flag.Parse()
	if *serveOn != "" {
		serveWeb()
		return
	}
	klog.SetLogger(logr.Discard())
	if *profiles != "" {
		if err := os.MkdirAll(*profiles, 0o755); err != nil {
			log.Fatal(err)
		}
	}
	chosen := scenarios
	if *only != "" {
		chosen = nil
		for name := range strings.SplitSeq(*only, ",") {
			i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
			if i < 0 {
				log.Fatalf("there is no scenario %q; test/benchmark/main.go lists them", name)
			}
			chosen = append(chosen, scenarios[i])
		}
	}
	for _, s := range chosen {
		fmt.Printf("\n== %s\n", s.name)
		if err := s.execute(); err != nil {
			log.Fatalf("%s: %v", s.name, err)
		}
	}
}

// failure unwinds a scenario, which has no use for any step after one that failed.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (s scenario) execute() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	b := &testbed{ctx: ctx}
	defer b.close()
	b.start()
	s.run(b)
	return nil
}

// spread gives the median of repeated measurements with their range, each in the given format.
func spread(format string, values []float64) string {
	slices.Sort(values)
	return fmt.Sprintf(format+" ("+format+" to "+format+")", values[len(values)/2], values[0], values[len(values)-1])
}

func report(label, format string, args ...any) {
	fmt.Printf("%-44s %s\n", label, fmt.Sprintf(format, args...))
}
