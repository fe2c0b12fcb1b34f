package load

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// read returns a load in one line: its start, its offsets, and each column in thousandths.
func read(text string) (string, error) {
	l, err := Read(cli.Stdin, strings.NewReader(text), time.UTC)
	if err != nil {
		return "", err
	}
	got := fmt.Sprint(l.Start.UTC().Format(time.RFC3339), " ", l.Offsets)
	if l.Relative {
		got = fmt.Sprint(l.Offsets)
	}
	columns, err := columnsOf(l)
	return got + columns, err
}

func columnsOf(l *Load) (got string, _ error) {
	for _, c := range l.Columns {
		demand, err := c.Demand(Measure{Metric: "cpu", Resource: true})
		if err != nil {
			return "", err
		}
		got += " " + c.Name + ":"
		for _, v := range demand.Values {
			if v.Failed {
				got += " -"
			} else {
				got += fmt.Sprint(" ", v.Milli)
			}
		}
	}
	return got, nil
}

func matrix(series string) string {
	return `{"status": "success", "data": {"resultType": "matrix", "result": [` + series + `]}}`
}

func TestFilesAsTheyAreSaved(t *testing.T) {
	for want, files := range map[string][]string{
		"[0s 1m30s] cpu: 250 1500": {
			"time,cpu\n0s,250m\n90s,1.5\n",
			"\ufeffsep=,\r\n\"Time\",\"cpu\"\r\n0,0.25\r\n\r\n,\r\n90,1500m",
			"\"sep=;\"\ntime;cpu\n0s;0,25\n1m30s;1,5\n",
			"time;cpu;\r0s;0.25;\r1.5m;1.500;\r",
			"time\tcpu\n0:00:00\t.25\n0:01:30\t15e-1\n",
			"Load, by the minute\n\ncpu , time\n \"0,25\", 0s\n\"1,5\", 90s\n",
			"2026 load,\nwhen,cpu\n-30s,0.25\n1m,1.5\n",
			"time,cpu\n90s,1.5\n0s,0.25\n",
			"elapsed_ms,cpu\n0,0.25\n90000,1.5\n",
			"Time (min);cpu\n0;0,25\n1,5;1,5\n",
			"cpu,minutes\n0.25,0\n1.5,1.5\n",
			"hrs,cpu\n1,0.25\n1.025,1.5\n",
			"offsetMinutes,cpu\n1.5,1.5\n0,0.25\n",
			"#,elapsed,cpu\n1,0,0.25\n2,90,1.5\n",
			"\xff\xfe" + strings.Join(strings.Split("t,cpu\n0,.25\n90,1.5\n", ""), "\x00") + "\x00",
		},
		"2026-01-02T15:04:05Z [0s 1m0s] cpu: 1000 2000": {
			"time,cpu\n2026-01-02T15:04:05Z,1\n2026-01-02T17:05:05+02:00,2\n",
			"time,cpu\n2026-01-02 15:04:05,1\n2026-01-02 15:05:05.000,2\n",
			"time,cpu\n1767366245,1\n1767366305.0,2\n",
			"when,cpu\n1767366245000,1\n1767366305000,2\n",
			"Date;Time;cpu\n02.01.2026;15:04:05;1\n02.01.2026;15:05:05;2\n",
			"time,cpu\n1767366245000000000,1\n1767366305000000000,2\n",
			"time,cpu\n20260102150405,1\n20260102150505,2\n",
			"time,cpu\n20260102T150405Z,1\n20260102T150505Z,2\n",
			"time,cpu\nFri Jan 02 2026 16:04:05 GMT+0100 (Central European Standard Time),1\nFri Jan 02 2026 07:05:05\u00a0GMT-0800\u00a0(PST),2\n",
			"time,cpu\n\"Fri, 02 Jan 2026 15:04:05 GMT\",1\nFri Jan  2 15:05:05 UTC 2026,2\n",
			"time;cpu\nJan 2, 2026 @ 15:04:05.000;1\nJan 2, 2026, 3:05:05\u202fPM;2\n",
			"time,cpu\n2026-01-02 15:04:05 +0000 UTC,1\n2026-01-02 16:05:05 +0100 CET,2\n",
			",seen,cpu\n0,2026-01-02 15:04:05,1\n7,2026-01-02 15:05:05,2\n",
			"id,sampled_at,cpu\n1,1767366245,1\n2,1767366305,2\n",
			"\"\",\"time\",\"cpu\"\n\"1\",2026-01-02 15:04:05,1\n\"2\",2026-01-02 15:05:05,2\n",
			"cpu,seen\n1,2026-01-02 15:04:05\n2,2026-01-02 15:05:05\n",
			matrix(`{"metric": {"__name__": "cpu"}, "values": [[1767366245, "1"], [1767366305, "2"]]}`),
			`[{"metric": {"__name__": "cpu"}, "values": [[1767366245, "1"], [1767366305, "2"]]}]`,
		},
		"2026-04-12T23:00:00Z [0s 1h0m0s] cpu: 1000 2000": {
			"time,cpu\n04/12/2026 23:00,1\n04/13/2026 00:00,2\n",
			"time,cpu\n12/04/2026 23:00,1\n13/04/2026 00:00,2\n",
			"time,cpu\n4/12/26 11:00 PM,1\n4/13/26 12:00 AM,2\n",
			"date,time,cpu\n12-04-2026,23:00,1\n13-04-2026,0:00,2\n",
			"hour,cpu\n2026041223,1\n2026041300,2\n",
			"time,cpu\n202604122300,1\n202604130000,2\n",
			"time,cpu\n2604122300,1\n2604130000,2\n",
		},
		"2026-04-12T00:00:00Z [0s 24h0m0s] cpu: 1000 2000": {"day,cpu\n20260412,1\n20260413,2\n"},
		"[0s 15s 30s] {}: 1 - 2500":                        {matrix(`{"metric": {}, "values": [[0, "1e-120"], [15, null], [30, "2.5"]]}`), matrix(`{"metric": {}, "values": [[0, "0.001"], [15, "+Inf"], [30, "2.5"]]}`)},
		"[0s 1m0s 48h0m0s] a: - - 0 b: 1000 - -":           {"time,a,b\n0,,1\n1m,NaN\n2d,0,null\n"},
		"[0s 1s] column 2: 1000 2000":                      {"0s,1\n1s,2\n"},
		"[0s 1s] column 2: - -":                            {"0s,\n1s,undefined\n"},
		"[0s 1s] a: 1234000 1234500":                       {"time,a\n0,\"1,234\"\n1,\"1,234.5\"\n", "time;a\n0;1.234\n1;1 234,5\n", "time,a\n0,1.234k\n1,1.2345 K\n"},
		"[0s 1s] a: 1024000 1572864000":                    {"time,a\n0,1Ki\n1,1.5 MiB\n"},
		`2026-01-02T15:04:05Z [0s 15s 30s] {q="a"}: 1000 - 3000 {q="b"}: - 2000 -`: {
			matrix(`{"metric": {"q": "a"}, "values": [[1767366245, "1"], [1767366275, "3"]]}, {"metric": {"q": "b"}, "values": [[1767366260, "2"], [1767366275, "NaN"]]}`),
		},
	} {
		for _, file := range files {
			if got, err := read(file); got != want {
				t.Errorf("%q:\nwant %s\n got %s, %v", file, want, got, err)
			}
		}
	}
}

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for file, want := range map[string]string{
		" \n":                     "is empty",
		"PK\x03\x04\x00":          "is not text",
		"cpu\n1\n2\n":             "found no table",
		"time,cpu\n0s,1\n":        "at least two rows",
		"time,cpu\n0,1\n\n0s,2\n": "line 4 has the same time as line 2",

		"time,cpu\n0,1\n20,1\n10,1\n":                              "line 4 is out of order after line 3",
		"time,cpu\n01/02/2026 10:00,1\n":                           `line 2: the time "01/02/2026 10:00" may have the day or the month first`,
		"time,cpu\n46024.5,1\n46024.6,1\n":                         `line 2: the time "46024.5" is not Unix seconds`,
		"Stunde,cpu\n0,1\n5,1\n":                                   `line 3: the time "5" is a plain number, and the name "Stunde" gives it no unit`,
		"time (months),cpu\n0,1\n5,1\n":                            "gives it no unit",
		",seen\n0,2026-01-02\n1,2026-01-03\n":                      "no column of values",
		"#,cpu\n1,1\n2,1\n":                                        "gives it no unit",
		"hours,cpu\n-,-\n1,1\n2,1\n":                               `line 2: the time "-"`,
		",cpu\n0,1\n1,1\n":                                         "gives it no unit",
		"time,cpu\n0700,1\n0800,1\n":                               `the time "0700" is not Unix seconds`,
		"time,cpu\n0,1\n\"1,200\",1\n":                             `the time "1,200" is not Unix seconds`,
		"time,cpu\n01/02/2026,1\n01/03/2026,1\n":                   "may have the day or the month first",
		"time,cpu\n13/02/2026,1\n02/14/2026,1\n":                   "line 3: the time",
		"time,what,value\n0,a,1\n60,a,1\n0,b,1\n60,b,1\n":          `several series, such as "a" and "b" in the column "what"`,
		"time,what,value\n0,a,1\n0,b,1\n60,a,1\n60,b,1\n":          "several series",
		"time,pod,cpu\n0,a,1\n7,b,1\n60,a,1\n67,b,1\n":             "several series",
		"time,cpu\n0,1\n60,1\n0,2\n60,2\n":                         "line 4 starts again at the time of line 2, as if there were several series",
		"when,cpu\n01/02/2026 10:00,1\n":                           "line 2: the time",
		"time,cpu\n1.76737E+12,1\n":                                "has been rounded",
		"time,cpu\n0s,1\n1767366245,1\n":                           "is a time with a zone, but the first row has an offset",
		"time,cpu\n0s,1\nsoon,1\n":                                 `line 3: the time "soon" is not like`,
		"time,cpu\n,mCPU\n0s,1\n1s,1\n":                            "if this is a row of units",
		"time,cpu\n0s,1\n1s,1\nSum,2\n":                            "remove a row that is a total",
		"// saved\n" + matrix(`{"values": [[0, "1"], [15, "1"]]}`): "invalid character '/'",
		"time,cpu\n0s,1\n1s,1,5\n":                                 "line 3 has 3 cells",
		"time,cpu\n0s,1\n1s,\"1\n2s,1\n":                           "line 3",
		"time,cpu\n0s,1\n1s,\"1,234\"\n":                           `line 3, column "cpu": "1,234" may be a fraction or a number of thousands`,
		"time;cpu\n0s;1.234\n1s;2\n":                               `line 2, column "cpu": "1.234" may be a fraction`,
		"time;cpu\n0s;1,5\n1s;2.5\n":                               `line 3, column "cpu": "2.5" does not fit the decimal comma`,
		"time,cpu\n0s,45%\n1s,1\n":                                 "is a percentage",
		"time,cpu\n0s,-1\n1s,1\n":                                  "is negative",
		"time,cpu\n0s,+Inf\n1s,1\n":                                "is not a number",
		"time,cpu\n0s,1e999999999\n1s,1\n":                         "is not a number",
		"time,cpu\n0s,1e16\n1s,1\n":                                "above the limit",
		"time,cpu\n1s,1\n2s," + strings.Repeat("9", 100):           "longer than the limit",

		`{"status": "error", "error": "bad step"}`:         "the query failed: bad step",
		`{"data": {"resultType": "vector", "result": []}}`: "ask /api/v1/query_range",
		`{"kind": "List"}`:                               "not the answer to a Prometheus range query",
		`{"data": [{"x": 1}]}`:                           "not the answer to a Prometheus range query",
		`[{"at": "2026-01-02T15:04:05Z", "Average": 1}]`: "not the answer to a Prometheus range query",
		`[null]`:            "not the answer to a Prometheus range query",
		`[[1767366245, 1]]`: "cannot be read as the answer to a Prometheus range query",
		`[{"metric": {}, "value": [1767366245, "1"]}]`:                                    "ask /api/v1/query_range",
		matrix(`{"values": [[1767366245000, "1"], [1767366305000, "1"]]}`):                "is not Unix seconds",
		matrix(`{"values": [[1767366245, "-1"], [1767366305, "1"]]}`):                     `at 2026-01-02T15:04:05Z, column "{}": "-1" is negative`,
		matrix(`{"metric": {"__name__": "jobs_total"}, "values": [[0, "7"], [15, "2"]]}`): "export sum(rate(jobs_total[2m]))",
		"time,\"cpu_seconds_total{pod=\"\"a\"\"}\"\n0,5\n60,9\n":                          "is a counter",
		"time,jobs_total\n0,1\n10,2\n20,4\n30,7\n":                                        "is a counter",
		matrix(""): "found no values",
		matrix(`{"values": [[20, "1"], [10, "1"]]}`): "series 1, value 2",

		"time,cpu\n" + strings.Repeat("1,1\n", MaxRows+1):                           "limit of 1,000,000 rows",
		"time" + strings.Repeat(",a", 5000) + "\n" + strings.Repeat("1,1\n", 1_001): "limit of 5,000,000 values",
	} {
		if got, err := read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: want an error with %q, got %.80s, %v", file, want, got, err)
		}
	}
}
