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
	l, err := Read(cli.Stdin, strings.NewReader(text))
	if err != nil {
		return "", err
	}
	got := fmt.Sprint(l.Start.UTC().Format(time.RFC3339), " ", l.Offsets)
	if l.Relative {
		got = fmt.Sprint(l.Offsets)
	}
	for _, c := range l.Columns {
		values, err := c.Values()
		if err != nil {
			return "", err
		}
		got += " " + c.Name + ":"
		for _, v := range values {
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
			"\xff\xfe" + strings.Join(strings.Split("t,cpu\n0,.25\n90,1.5\n", ""), "\x00") + "\x00",
		},
		"2026-01-02T15:04:05Z [0s 1m0s] cpu: 1000 2000": {
			"time,cpu\n2026-01-02T15:04:05Z,1\n2026-01-02T17:05:05+02:00,2\n",
			"time,cpu\n2026-01-02 15:04:05,1\n2026-01-02 15:05:05.000,2\n",
			"time,cpu\n1767366245,1\n1767366305.0,2\n",
			"when,cpu\n1767366245000,1\n1767366305000,2\n",
			"Date;Time;cpu\n02.01.2026;15:04:05;1\n02.01.2026;15:05:05;2\n",
			matrix(`{"metric": {"__name__": "cpu"}, "values": [[1767366245, "1"], [1767366305, "2"]]}`),
			`[{"metric": {"__name__": "cpu"}, "values": [[1767366245, "1"], [1767366305, "2"]]}]`,
		},
		"[0s 1m0s 48h0m0s] a: - - 0 b: 1000 - -": {"time,a,b\n0,,1\n1m,NaN\n2d,0,null\n"},
		"[0s 1s] column 2: 1000 2000":            {"0s,1\n1s,2\n"},
		"[0s 1s] column 2: - -":                  {"0s,\n1s,undefined\n"},
		"[0s 1s] a: 1234000 1234500":             {"time,a\n0,\"1,234\"\n1,\"1,234.5\"\n", "time;a\n0;1.234\n1;1 234,5\n", "time,a\n0,1.234k\n1,1.2345 K\n"},
		"[0s 1s] a: 1024000 1572864000":          {"time,a\n0,1Ki\n1,1.5 MiB\n"},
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

		"time,cpu\n0,1\n20,1\n10,1\n":                    "line 4 is out of order after line 3",
		"time,cpu\n01/02/2026 10:00,1\n":                 `line 2: the time "01/02/2026 10:00" may have the day or the month first`,
		"time,cpu\n46024.5,1\n46024.6,1\n":               `line 2: the time "46024.5" is not Unix seconds`,
		"minute,cpu\n0,1\n5,1\n":                         "line 3: the time \"5\" is not Unix seconds or milliseconds; give an offset its unit",
		"when,cpu\n01/02/2026 10:00,1\n":                 "line 2: the time",
		"time,cpu\n1.76737E+12,1\n":                      "has been rounded",
		"time,cpu\n0s,1\n1767366245,1\n":                 "is a time with a zone, but the first row has an offset",
		"time,cpu\n0s,1\nsoon,1\n":                       `line 3: the time "soon" is not like`,
		"time,cpu\n0s,1\n1s,1,5\n":                       "line 3 has 3 cells",
		"time,cpu\n0s,1\n1s,\"1\n2s,1\n":                 "line 3",
		"time,cpu\n0s,1\n1s,\"1,234\"\n":                 `line 3, column "cpu": "1,234" may be a fraction or a number of thousands`,
		"time;cpu\n0s;1.234\n1s;2\n":                     `line 2, column "cpu": "1.234" may be a fraction`,
		"time;cpu\n0s;1,5\n1s;2.5\n":                     `line 3, column "cpu": "2.5" does not fit the decimal comma`,
		"time,cpu\n0s,45%\n1s,1\n":                       "is a percentage",
		"time,cpu\n0s,-1\n1s,1\n":                        "is negative",
		"time,cpu\n0s,+Inf\n1s,1\n":                      "is not a number",
		"time,cpu\n0s,1e999999999\n1s,1\n":               "is not a number",
		"time,cpu\n0s,1e16\n1s,1\n":                      "above the limit",
		"time,cpu\n1s,1\n2s," + strings.Repeat("9", 100): "longer than the limit",

		`{"status": "error", "error": "bad step"}`:         "the query failed: bad step",
		`{"data": {"resultType": "vector", "result": []}}`: "ask /api/v1/query_range",
		`{"kind": "List"}`: "no data.resultType",
		matrix(""):         "found no values",
		matrix(`{"values": [[20, "1"], [10, "1"]]}`): "series 1, value 2",

		"time,cpu\n" + strings.Repeat("1,1\n", MaxRows+1):                           "limit of 1,000,000 rows",
		"time" + strings.Repeat(",a", 5000) + "\n" + strings.Repeat("1,1\n", 1_001): "limit of 5,000,000 values",
	} {
		if got, err := read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: want an error with %q, got %.80s, %v", file, want, got, err)
		}
	}
}
