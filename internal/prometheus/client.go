// Package prometheus is the client with which the controller and the plugin ask a Prometheus.
package prometheus

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/config"
	"github.com/prometheus/common/model"
)

// MaxInstantBytes is the limit on the answer to Query.
const MaxInstantBytes = 1 << 20

// Client asks one Prometheus, and is safe for concurrent use. Its errors are of the type *Error. They and its
// warnings are safe to print: each is one short line, with no credential.
type Client struct {
	// endpoints builds the URLs, and sender sends the requests.
	endpoints api.Client
	sender    *http.Client
	// headers and parameters are what the user adds to each request. They may hold credentials.
	headers    *config.Headers
	parameters url.Values
}

// Query sends an instant query, once. The server is told the deadline of ctx, so that it stops its work then.
func (c *Client) Query(ctx context.Context, query string) (model.Value, []string, error) {
	e := &exchange{client: c, maxBytes: MaxInstantBytes}
	value, warnings, err := v1.NewAPI(singleGet{e}).Query(ctx, query, time.Time{})
	if vector, _ := value.(model.Vector); err == nil && (value == nil || slices.Contains(vector, nil)) {
		err = ErrNotPrometheus
	}
	if err != nil {
		return nil, nil, e.explain(err)
	}
	return value, e.cleanAll(warnings), nil
}

// Call makes any other call of the API, whose answer may have up to maxBytes. It returns the warnings.
func (c *Client) Call(maxBytes int64, call func(v1.API) (v1.Warnings, error)) ([]string, error) {
	e := &exchange{client: c, maxBytes: maxBytes}
	warnings, err := call(v1.NewAPI(e))
	if err != nil {
		return nil, e.explain(err)
	}
	return e.cleanAll(warnings), nil
}

// exchange is the api.Client of one call.
type exchange struct {
	client   *Client
	maxBytes int64
	// secrets has the credentials as they were sent. Those from files change while a process runs.
	secrets []string
}

func (e *exchange) URL(endpoint string, args map[string]string) *url.URL {
	return e.client.endpoints.URL(endpoint, args)
}

func (e *exchange) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	response, err := e.client.sender.Do(request.WithContext(ctx))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	e.secrets = append(e.secrets, e.client.secretsOf(response.Request)...)
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, e.maxBytes))
	if response.StatusCode >= http.StatusMultipleChoices {
		return response, nil, e.refusal(response, body)
	}
	return response, body, err
}

// singleGet sends a query as one GET, which read-only proxies allow too. The library tries a POST and then a GET,
// and writes its timeout as in 1.5s, which Prometheus refuses.
type singleGet struct{ *exchange }

func (s singleGet) Do(ctx context.Context, post *http.Request) (*http.Response, []byte, error) {
	if err := post.ParseForm(); err != nil {
		return nil, nil, err
	}
	if deadline, ok := ctx.Deadline(); ok {
		post.PostForm.Set("timeout", strconv.FormatFloat(max(time.Until(deadline), time.Millisecond).Seconds(), 'f', 3, 64))
	}
	get := &http.Request{Method: http.MethodGet, URL: post.URL, Header: http.Header{}}
	get.URL.RawQuery = post.PostForm.Encode()
	response, body, err := s.exchange.Do(ctx, get)
	if err != nil {
		// Without a response, the library does not try again.
		return nil, nil, err
	}
	return response, body, nil
}
