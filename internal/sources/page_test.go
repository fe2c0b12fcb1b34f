package sources

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
)

func sourceOf(t testing.TB, entry string) *source.Source {
	list, err := source.Parse("- {metric: m, " + entry + "}")
	if err != nil {
		t.Fatal(err)
	}
	return list[0]
}

func seriesOf(t testing.TB, series string) *source.Pods {
	return sourceOf(t, "pods: {port: metrics, series: '"+series+"'}").Pods
}

func TestWhatAPageGives(t *testing.T) {
	for _, c := range []struct{ series, contentType, text, want string }{
		{`jobs{kind!="b"}`, "", "# HELP jobs All jobs.\njobs{kind=\"a\"} 1\njobs{kind=\"b\"} 2\njobs 4 1700000000000\njobs_done 8\nold_jobs 16\nx{y=\"jobs\"} 32", "gauge 5"},
		{"jobs", "text/html", "# TYPE jobs counter\r\n  jobs 1e3\r\n", "counter 1000"},
		{"jobs_total", "", "jobs_total 3\n", "counter 3"},
		{"jobs_total", "", "# TYPE jobs_total untyped\njobs_total 3\n", "counter 3"},
		{"jobs_count", "", "# TYPE jobs_count gauge\njobs_count 3\n", "gauge 3"},
		{"took_count", "", "# TYPE took histogram\ntook_bucket{le=\"+Inf\"} 3\ntook_sum 9\ntook_count 3\n", "counter 3"},
		{"jobs_total", "application/openmetrics-text; version=1.0.0", "# TYPE jobs counter\njobs_total 3 # {trace=\"a\"} 1\njobs_created 9\n# EOF\n", "counter 3"},
		{"vllm:num_requests_waiting", "", "vllm:num_requests_waiting{model_name=\"a/b\"} 7.0\n", "gauge 7"},
		{`{"a.b"}`, "", "# TYPE \"a.b\" counter\n{\"a.b\",c=\"d\"} 2\n", "counter 2"},
		{"jobs", "", "other{ broken\njobs 1\n", "gauge 1"},
		{"jobs", "", "jobs{secret 1\n", errMalformed.Error()},
		{"jobs", "", "jobs NaN\n", errNoNumber.Error()},
		{"jobs", "", "jobs 1\n" + strings.Repeat("x", maxLineBytes+1), errLineTooLong.Error()},
	} {
		// Lines then straddle what is read at a time.
		p, err := readPage(iotest.HalfReader(strings.NewReader(strings.Repeat("# padding\n", 818)+c.text)), c.contentType, seriesOf(t, c.series))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(map[bool]string{false: "gauge ", true: "counter "}[p.counts], p.sum())
		}
		if got != c.want {
			t.Errorf("%s in %.80q gives %s, want %s", c.series, c.text, got, c.want)
		}
	}
}

func TestAPagePastALimitIsRefused(t *testing.T) {
	var many strings.Builder
	for i := range maxSeries + 1 {
		fmt.Fprintf(&many, "jobs{i=\"%d\"} 1\n", i)
	}
	for text, want := range map[string]error{many.String(): errTooManySeries, "jobs 1\n" + strings.Repeat("#\n", maxPageBytes/2): errPageTooLarge} {
		if _, err := readPage(strings.NewReader(text), "", seriesOf(t, "jobs")); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestIncreaseGoesSeriesBySeries(t *testing.T) {
	before := &page{values: map[uint64]float64{1: 100, 2: 100, 3: 9000}}
	after := &page{values: map[uint64]float64{1: 110, 2: 5, 4: 7000}}
	if got := after.increaseSince(before); got != 15 {
		t.Errorf("one series rose by 10, one was reset to 5, one went and one came: got %v", got)
	}
}
