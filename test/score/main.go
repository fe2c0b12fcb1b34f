// Command score compares looking ahead, or a source, with a plain HPA of the same cost, on a folder of loads. docs/performance.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"
)

const (
	// budgetShare is what each HPA may cost, as a share of what a default one with a target of one core does.
	budgetShare = 1.1
	// graceMinutes are added to both sides of a ratio, so that a count near zero cannot dominate.
	graceMinutes = 5
	// leastRatio is the worst that looking ahead may do on any load.
	leastRatio = 0.9
)

var (
	plugin      = flag.String("plugin", "_output/bin/kubectl-hpa", "the kubectl plugin, which replays the loads")
	ofSource    = flag.Bool("source", false, "score a source at a period of 1 s, with pods that start in 15 s, in place of looking ahead")
	onlyDefault = flag.Bool("only-default", false, "try only the default behavior, which takes a tenth of the time")
)

// pair is the minutes overloaded without and with looking ahead.
type pair struct{ plain, ahead float64 }

func (p pair) ratio() float64 { return (p.plain + graceMinutes) / (p.ahead + graceMinutes) }

type row struct {
	name            string
	best, byDefault pair
	// extraCost is what the annotation adds to the replica-hours of a default HPA whose target stays as it is.
	extraCost float64
}

func main() {
	flag.Parse()
	if err := run(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "score:", err)
		os.Exit(1)
	}
}

func run(folder string) error {
	paths, err := filepath.Glob(filepath.Join(folder, "*.csv*"))
	if err != nil || len(paths) == 0 {
		return errors.New("name a folder of .csv or .csv.gz files, each with a header and rows of Unix seconds and cores")
	}
	rows := make([]row, len(paths))
	var all errgroup.Group
	all.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		all.Go(func() (err error) {
			if rows[i], err = score(path); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		return err
	}
	return report(rows)
}

func score(path string) (r row, err error) {
	r.name, _, _ = strings.Cut(filepath.Base(path), ".csv")
	l, err := readLoad(path)
	if err != nil {
		return r, err
	}
	defer l.close()
	byDefault, replay := variants()[0], l.replay
	if *ofSource {
		replay = l.traffic().replay
	}
	unchanged, err := replay([]hpa{{variant: byDefault, target: 1}, {variant: byDefault, target: 1, ours: true}})
	if err != nil {
		return r, err
	}
	r.extraCost = unchanged[1].cost/unchanged[0].cost - 1
	plain, errPlain := within(replay, budgetShare*unchanged[0].cost, false)
	ahead, errAhead := within(replay, budgetShare*unchanged[0].cost, true)
	r.best, r.byDefault = pair{slices.Min(plain), slices.Min(ahead)}, pair{plain[0], ahead[0]}
	return r, errors.Join(errPlain, errAhead)
}

func report(rows []row) error {
	lines := []string{"Minutes overloaded\tbest plain\tours\tratio\tdefault\tours\tratio\tcost at the same target"}
	var ratios []float64
	worst, logs := math.Inf(1), 0.0
	for _, r := range rows {
		lines = append(lines, fmt.Sprintf("%s\t%.0f\t%.0f\t%.2f\t%.0f\t%.0f\t%.2f\t%+.0f%%",
			r.name, r.best.plain, r.best.ahead, r.best.ratio(), r.byDefault.plain, r.byDefault.ahead, r.byDefault.ratio(), 100*r.extraCost))
		ratios = append(ratios, r.best.ratio())
		worst, logs = min(worst, r.best.ratio(), r.byDefault.ratio()), logs+math.Log(r.best.ratio())
	}
	slices.Sort(ratios)
	median := (ratios[(len(ratios)-1)/2] + ratios[len(ratios)/2]) / 2
	lines = append(lines, fmt.Sprintf("Times less overload: median %.2f, geometric mean %.2f, at worst %.2f\n", median, math.Exp(logs/float64(len(rows))), worst))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := table.Write([]byte(strings.Join(lines, "\n")))
	if err == nil && (worst < leastRatio || math.IsNaN(worst)) {
		err = fmt.Errorf("a ratio is under %v", leastRatio)
	}
	return errors.Join(table.Flush(), err)
}
