package plugin

import (
	"compress/gzip"
	"encoding/csv"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

var (
	tunedHPAs  = flag.Int("hpas", 300, "How many HPAs BenchmarkTuneFleet has")
	tunedLoads = flag.String("loads", "", "A folder with their loads, as *.csv.gz with Unix seconds and cores (default: made-up ones)")
	tunedPage  = flag.String("report", "", "Where BenchmarkTuneFleet leaves its page")
)

// BenchmarkTuneFleet runs tune -A on HPAs that stock runs, each with two weeks of three pods in a Prometheus on the same machine.
func BenchmarkTuneFleet(b *testing.B) {
	const days, hpasPerNamespace = 14, 10
	began, loads, past := time.Now(), fleetLoads(b), &scrapes{}
	random := rand.New(rand.NewPCG(1, 2))
	var s *space
	for i := range *tunedHPAs {
		if i%hpasPerNamespace == 0 {
			s = newSpace(b)
		}
		load, size, shift := loads[i%len(loads)], 0.1+random.Float64(), i/len(loads)*minutesPerDay
		v := service{
			name: fmt.Sprint("web-", i), target: 40 + 10*random.Int32N(5), startup: time.Duration(1+random.IntN(12)) * 10 * time.Second,
			cores: func(minute int) float64 { return size * load[(minute+shift)%len(load)] },
			edits: []hpaEdit{bounds([]int32{1, 2, 3, 20}[random.IntN(4)], 2000)},
		}
		v.deploy(s, past, benchPods, days)
	}
	past.WriteString("# EOF\n")
	prometheus := clustertest.StartPrometheus(b, localcluster.PrometheusOptions{OpenMetrics: past.String()})
	b.Logf("The set-up took %s.", time.Since(began).Round(time.Second))

	page := *tunedPage
	if page == "" {
		page = filepath.Join(b.TempDir(), "fleet.html")
	}
	measure(b, shared, fmt.Sprintf("Replayed %d of %[1]d HPAs", *tunedHPAs), "tune", "-A", "--prometheus", prometheus.URL(), afterDays(days), "--report", page)
}

// fleetLoads returns the cores of each minute.
func fleetLoads(b *testing.B) (loads [][]float64) {
	if *tunedLoads == "" {
		random := rand.New(rand.NewPCG(3, 4))
		for _, shape := range []func(int) float64{dailyWave, burstsEvery(60), burstsEvery(170), burstsEvery(minutesPerDay)} {
			load := make([]float64, 14*minutesPerDay)
			for minute := range load {
				load[minute] = shape(minute) * (1.8 + 0.4*random.Float64())
			}
			loads = append(loads, load)
		}
		return loads
	}
	for _, path := range must(filepath.Glob(filepath.Join(*tunedLoads, "*.csv.gz")))(b) {
		file := must(os.Open(path))(b)
		rows := must(csv.NewReader(must(gzip.NewReader(file))(b)).ReadAll())(b)[1:]
		clustertest.Must(b, file.Close())
		var load []float64
		for _, row := range rows {
			for minute := (must(strconv.Atoi(row[0]))(b) - must(strconv.Atoi(rows[0][0]))(b)) / 60; len(load) <= minute; {
				load = append(load, must(strconv.ParseFloat(row[1], 64))(b))
			}
		}
		loads = append(loads, load)
	}
	if len(loads) == 0 {
		b.Fatalf("%s has no *.csv.gz", *tunedLoads)
	}
	return loads
}
