// Package prometheus builds the query for the total demand on an HPA's metric, and sends it.
package prometheus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"k8s.io/client-go/transport"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
)

const (
	// pointsPerRequest is well below Prometheus' limit of 11,000, so that thousands of pods stay within its limit on samples too.
	pointsPerRequest = 1440
	// requestTimeout is a little longer than Prometheus' own, whose error says more.
	requestTimeout = 130 * time.Second
	maxRedirects   = 10
	maxWarnings    = 5
)

// Client asks one Prometheus.
type Client struct {
	api   v1.API
	token string
	// Warnings has the first few that differ, of those that came with the answers.
	Warnings []string
}

// NewClient sends no request yet. The token may be empty.
func NewClient(address, token string) (*Client, error) {
	// No message repeats the address, which may hold a password.
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("it must be a URL, such as http://localhost:9090")
	}
	var sender http.RoundTripper = limitedAnswers{api.DefaultRoundTripper}
	if token != "" {
		sender = transport.NewBearerAuthRoundTripper(token, sender)
	}
	client, err := api.NewClient(api.Config{Address: address, Client: &http.Client{Transport: sender, CheckRedirect: stayOnServer, Timeout: requestTimeout}})
	if err != nil {
		return nil, err
	}
	return &Client{api: v1.NewAPI(client), token: token}, nil
}

// stayOnServer keeps the token from any scheme, host or port but the one that the user named.
func stayOnServer(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	switch {
	case next.URL.Scheme != first.Scheme || next.URL.Host != first.Host:
		return fmt.Errorf("it redirects to %s://%s, which is not followed; if that is Prometheus, give its URL", next.URL.Scheme, next.URL.Host)
	case len(earlier) >= maxRedirects:
		return errors.New("it redirects without end")
	default:
		return nil
	}
}

type limitedAnswers struct{ http.RoundTripper }

func (l limitedAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, cli.MaxFileBytes)
	}
	return response, err
}

// Answer is the one series that a query gives. It has no points if there is none.
type Answer struct {
	load.Series
	// Namespace is the series' label, which may be empty.
	Namespace string
}

// Fetch asks for a long range in parts.
func (c *Client) Fetch(ctx context.Context, query string, whole v1.Range) (*Answer, error) {
	var points []load.Point
	var labels model.Metric
	for start := whole.Start; !start.After(whole.End); start = start.Add(pointsPerRequest * whole.Step) {
		part := v1.Range{Start: start, End: start.Add((pointsPerRequest - 1) * whole.Step), Step: whole.Step}
		if part.End.After(whole.End) {
			part.End = whole.End
		}
		matrix, err := c.ask(ctx, query, part)
		if err != nil {
			return nil, err
		}
		for _, series := range matrix {
			switch {
			case len(series.Histograms) > 0:
				return nil, errors.New("the query gives a histogram; ask for a number, as with histogram_count(rate(...))")
			case len(points) > 0 && !series.Metric.Equal(labels):
				return nil, fmt.Errorf("the query gives several series, such as %s and %s; choose one by its labels, or add them up with sum()",
					c.clean(labels.String()), c.clean(series.Metric.String()))
			}
			labels = series.Metric
			for _, sample := range series.Values {
				points = append(points, load.Point{Time: sample.Timestamp.Time(), Value: float64(sample.Value)})
			}
		}
	}
	return &Answer{Series: load.Series{Points: points}, Namespace: c.clean(string(labels["namespace"]))}, nil
}

func (c *Client) ask(ctx context.Context, query string, r v1.Range) (model.Matrix, error) {
	value, warnings, err := c.api.QueryRange(ctx, query, r)
	if err != nil {
		return nil, errors.New(c.clean(cause(err)))
	}
	for _, warning := range warnings {
		warning = c.clean(warning)
		if len(c.Warnings) < maxWarnings && !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
	matrix, ok := value.(model.Matrix)
	if !ok || slices.Contains(matrix, nil) {
		return nil, errors.New(notPrometheus)
	}
	return matrix, nil
}

const notPrometheus = "the answer is not that of a Prometheus range query; give the URL that comes before /api/v1"

// cause leaves out the URL, and the part of an answer that the decoder would quote.
func cause(err error) string {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err.Error()
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Sprintf("an answer is larger than the limit of %d MiB; add up its series with sum()", cli.MaxFileBytes>>20)
	}
	refusal, ok := errors.AsType[*v1.Error](err)
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err.Error()
	case !ok, refusal.Type == v1.ErrBadResponse:
		return notPrometheus
	case refusal.Type == v1.ErrClient:
		return refusal.Msg + "; give the URL that comes before /api/v1, and a valid token if it needs one"
	case refusal.Type == v1.ErrServer:
		return refusal.Msg + " " + refusal.Detail
	default:
		return refusal.Msg
	}
}

// clean makes the server's text safe to print. A proxy may repeat the request's headers in it.
func (c *Client) clean(text string) string {
	if c.token != "" {
		text = strings.ReplaceAll(text, c.token, "TOKEN")
	}
	return plaintext.Clean(text, plaintext.ForeignLimit)
}
