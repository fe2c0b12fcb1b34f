package calendar

import (
	"reflect"
	"strings"
	"testing"
)

func TestSpellingsOfOneList(t *testing.T) {
	want, err := Parse(`[{name: "7", cron: "30 7 * * 1-5", for: 36h, minReplicas: 10}, {name: "no", from: "2027-11-26T00:00:00Z", for: 90m, maxReplicas: 9}]`)
	if err != nil || len(want) != 2 {
		t.Fatal(want, err)
	}
	for _, text := range []string{
		"[\n\t{\"name\":\"7\",\"cron\":\"30 7 * * 1-5\",\"for\":\"36h\",\"minReplicas\":10},\n\t{\"name\":\"no\",\"from\":\"2027-11-26T00:00:00Z\",\"for\":\"90m\",\"maxReplicas\":9}\n]",
		"\ufeff---\r\n# mine\r\n- name: 7\r\n  cron: 30  7 * * MON-FRI\r\n  for: 1d12h\r\n  minReplicas: '10'\r\n- name: no\r\n  from: 2027-11-26 01:00:00+01:00\r\n  for: 1.5H\r\n  maxReplicas: 9\r\n  minReplicas: null\r\n",
		"- &a {name: 7, cron: 30 7 * * 1-5, for: 36h, minReplicas: 10}\n- {<<: *a, name: no, cron: '', from: 2027-11-26T00:00:00Z, for: 90m, minReplicas: '', maxReplicas: 9}",
		"  - {name: 7, cron: 30 7 * * 1-5, for: 36 h, minReplicas: 010}\n  - {name: no, from: 2027-11-26t00:00:00z, for: 1h30m, maxReplicas: 9}",
	} {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v and %v", text, got, err)
		}
	}
	for _, text := range []string{"", " \n", "[]", "null", "# none", "---\n"} {
		if got, err := Parse(text); err != nil || got != nil {
			t.Errorf("%q: got %+v and %v, want no entries", text, got, err)
		}
	}
}

func TestARefusalNamesItsCause(t *testing.T) {
	const good = "- {name: a, cron: '0 7 * * *', for: 1h, minReplicas: 2}\n"
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	cron := func(text string) string { return with("0 7 * * *", text) }
	for text, want := range map[string]string{
		with("- ", ""):                                "no list",
		with("}", ""):                                 "check the brackets",
		with("'0 7 * * *'", "*/5 * * * *"):            "each cron in quotes",
		good + "---\n" + good:                         "more text follows",
		good + good:                                   `entry 2: an earlier entry has the name "a"`,
		good + "- office":                             "entry 2: it must have plain values",
		good + "-":                                    "entry 2: it needs a name",
		strings.Repeat(good, 51):                      "the limit is 50",
		good + strings.Repeat(" ", MaxBytes):          "limit of 16384 bytes",
		with("name: a", `name: "\e[2J"`):              "printable",
		with("for", strings.Repeat("a,", 8000)+"for"): "far more than the fields",
		"- &a {name: a, <<: *a}":                      "far more than the fields",
		with("minReplicas", "min"):                    `"min" is none of the fields`,
		with("for: 1h", "for: 1h, for: 2h"):           "already defined",
		with("cron: '0 7 * * *', ", ""):               "either cron or from",
		with("for", "from: 2030-01-01, for"):          "either cron or from",
		with("cron: '0 7 * * *'", "from: 2030"):       "RFC 3339",
		cron("TZ=0"):                                  "kube-hpa.io/time-zone",
		cron("CRON_TZ=Asia/Tokyo 0 7 * * *"):          "kube-hpa.io/time-zone",
		cron("tz=0"):                                  "exactly 5 fields",
		cron("@every 1h"):                             "does not say when it starts",
		cron("0 0 7 * * *"):                           "exactly 5 fields",
		cron("0 7 * * 8"):                             "weekday (0 to 7)",
		cron("0 7 L-2 * *"):                           "day (1 to 31, or L)",
		with("for: 1h", "until: '07:00'"):             `until "07:00" is not a cron`,
		with("for: 1h", "until: '0 0 30 2 *'"):        "never comes",
		with("for", "until: '@daily', for"):           "either for or until",
		with("for", "except: 2027-12-25, for"):        "except in brackets",
		with("for", "except: [25.12.2027], for"):      "dates such as",
		with("for", "except: [2027-02-30], for"):      "dates such as",
		with("for", "except: ["+strings.Repeat("2027-12-25,", 101)+"], for"):          "the limit is 100",
		with("cron: '0 7 * * *'", "from: 2030-01-01T00:00:00Z, except: [2030-01-01]"): "except needs a cron",
		cron("0 0 30 2 *"):                        "never comes",
		cron(", * * * *"):                         "never comes",
		with("for: 1h, ", ""):                     "either for or until",
		with("1h", "3600"):                        "for must be a duration",
		with("1h", "-1h"):                         "for must be a duration",
		with("1h", "367d"):                        "for must be a duration",
		with(", minReplicas: 2", ""):              "minReplicas, maxReplicas or both",
		with(": 2", ": 2.5"):                      "minReplicas must be a whole number",
		with(": 2", ": 4294967298"):               "minReplicas must be a whole number",
		with("minReplicas: 2", "maxReplicas: -1"): "of 0 or more",
		with(": 2", ": 2, maxReplicas: 1"):        "above its maxReplicas",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100q: got %v, want %q in it", text, err, want)
		}
	}
}

func TestOnlyIANANamesAreZones(t *testing.T) {
	for name, want := range map[string]bool{
		"utc": true, "America/Argentina/Buenos_Aires": true, "Etc/GMT+5": true, "America/Port-au-Prince": true,
		"": false, "Local": false, "localtime": false, "Europe": false, "Europe//Berlin": false, "../UTC": false, "+01:00": false,
	} {
		if _, found := Zone(name); found != want {
			t.Errorf("%q: got %t", name, found)
		}
	}
}
