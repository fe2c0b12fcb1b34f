package source

import (
	"strings"
	"testing"
)

func TestEachWayToWriteASource(t *testing.T) {
	const want = `requests is http_requests_total{path!="/healthz"}, from each pod's port 8080 at /metrics`
	for _, text := range []string{
		`- {metric: requests, pods: {port: 8080, series: 'http_requests_total{path!="/healthz"}'}}`,
		`[{"metric": "requests", "pods": {"port": "8080", "path": "/metrics", "series": "http_requests_total{path!=\"/healthz\"}"}}]`,
		"\ufeff# Load\r\n- metric: requests\r\n  pods:\r\n    port: 8080\r\n    series: |\r\n      http_requests_total{path!=\"/healthz\"}\r\n",
	} {
		if list, err := Parse(text); err != nil || len(list) != 1 || list[0].String() != want {
			t.Errorf("%q gives %v and the error %v", text, list, err)
		}
	}
}

func TestEachMistakeIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{metric: a}`:                                                    "no list",
		`- {metric: a}`:                                                  "either pods or prometheus",
		`- {pods: {port: a, series: b}}`:                                 "name of a metric",
		`- {metric: a, pod: {port: a, series: b}}`:                       `"pod" is none of the fields`,
		`- {metric: a, pods: b}`:                                         "it must be like",
		`- {metric: a, pods: {series: b}}`:                               "port must be",
		`- {metric: a, pods: {port: 70000, series: b}}`:                  "port must be",
		`- {metric: a, pods: {port: a, series: b, host: c}}`:             `"host" is none`,
		`- {metric: a, pods: {port: a, series: b, path: "http://c/d"}}`:  "path must be",
		`- {metric: a, pods: {port: a, series: b, path: "@c/d"}}`:        "path must be",
		`- {metric: a, pods: {port: a, series: "rate(b[1m])"}}`:          "with no function",
		`- {metric: a, pods: {port: a, series: '{b="c"}'}}`:              "name of one metric",
		`- {metric: a, pods: {port: a, series: b{c="d"}}}`:               "in quotes",
		`- {metric: a, prometheus: {query: "b[1m]"}}`:                    "not a range vector",
		`- {metric: a, prometheus: {query: "sum(b"}}`:                    "no PromQL",
		`- {metric: a, prometheus: {query: "info(b)"}}`:                  "no PromQL",
		`- {metric: a, prometheus: {query: b, url: "http://c"}}`:         "only the admin",
		`[&a {metric: a, prometheus: {query: b}}, *a]`:                   "entry 2: an earlier entry",
		"[" + strings.Repeat("a,", MaxEntries+1) + "]":                   "the limit is 10",
		`- {metric: a, prometheus: {query: ` + strings.Repeat("(", 5000): "limit of 4096 bytes",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", text, err, want)
		}
	}
}

func TestEverySelectorIsKeptToTheNamespace(t *testing.T) {
	for query, want := range map[string]string{
		`a # }`:                            `a{namespace="shop"}`,
		`a{namespace="bank"}`:              `a{namespace="bank",namespace="shop"}`,
		`{__name__=~".+"}`:                 `{__name__=~".+",namespace="shop"}`,
		`rate(a[1m]) or -b offset 5m`:      `rate(a{namespace="shop"}[1m]) or -b{namespace="shop"} offset 5m`,
		`topk(scalar(a), b)`:               `topk(scalar(a{namespace="shop"}), b{namespace="shop"})`,
		`max_over_time((a > (b))[5m:1m])`:  `max_over_time((a{namespace="shop"} > (b{namespace="shop"}))[5m:1m])`,
		`a{b="\"} or c{d=\""}`:             `a{b="\"} or c{d=\"",namespace="shop"}`,
		`a{"b=\"x\"} or c{d"="e"} @ end()`: `a{"b=\"x\"} or c{d"="e",namespace="shop"} @ end()`,
	} {
		if got, err := (&Prometheus{query}).Within("shop"); err != nil || got != want {
			t.Errorf("%s gives %s and the error %v, want %s", query, got, err, want)
		}
	}
}
