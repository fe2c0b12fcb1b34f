package prometheus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
)

// shortestKey tells a header or parameter that may be a credential from one such as "1", which any text may contain.
const shortestKey = 8

// Error is why a call failed. It wraps the error of the context or the network, if that is the cause.
type Error struct {
	// Status is the HTTP status of a refusal, or else 0.
	Status int
	// RetryAfter is how long the server asked to be left alone, or else 0.
	RetryAfter time.Duration

	message string
	cause   error
}

func (e *Error) Error() string { return e.message }
func (e *Error) Unwrap() error { return e.cause }

// ErrNotPrometheus is for an answer of the wrong form. It is not quoted, since it may be any page.
var ErrNotPrometheus = &Error{message: "the answer is not that of a Prometheus query; give the URL that comes before /api/v1"}

// refusal has the server's own words: the error of an answer of the API, or else the whole text.
func (e *exchange) refusal(response *http.Response, body []byte) *Error {
	var answer struct{ Error string }
	if json.Unmarshal(body, &answer) != nil || answer.Error == "" {
		answer.Error = string(body)
	}
	status := response.StatusCode
	message := fmt.Sprintf("%d %s", status, http.StatusText(status))
	if words := e.clean(strings.TrimSpace(answer.Error)); words != "" {
		message += ": " + words
	}
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		message += "; credentials and headers go in --prometheus-config-file"
	case http.StatusNotFound:
		message += "; give the URL that comes before /api/v1"
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return &Error{Status: status, RetryAfter: time.Duration(seconds) * time.Second, message: message}
}

// explain leaves out the URL, and the part of an answer that the decoder would quote.
func (e *exchange) explain(err error) error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return &Error{message: e.clean(failure.Err.Error()), cause: failure.Err}
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &Error{message: fmt.Sprintf("an answer is larger than the limit of %d MiB; add up its series with sum()", e.maxBytes>>20)}
	}
	if failure, ok := errors.AsType[*v1.Error](err); ok && failure.Type != v1.ErrBadResponse {
		return &Error{message: e.clean(failure.Msg)}
	}
	if _, ok := errors.AsType[net.Error](err); ok || errors.Is(err, context.Canceled) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &Error{message: e.clean(err.Error()), cause: err}
	}
	return ErrNotPrometheus
}

// secretsOf returns what may be a credential in a request that has been sent.
func (c *Client) secretsOf(sent *http.Request) []string {
	var secrets []string
	for _, values := range c.parameters {
		secrets = append(secrets, values...)
	}
	if c.headers != nil {
		for name := range c.headers.Headers {
			secrets = append(secrets, sent.Header.Values(name)...)
		}
	}
	secrets = slices.DeleteFunc(secrets, func(value string) bool { return len(value) < shortestKey })
	_, credentials, _ := strings.Cut(sent.Header.Get("Authorization"), " ")
	_, password, _ := sent.BasicAuth()
	return slices.DeleteFunc(append(secrets, credentials, password), func(value string) bool { return value == "" })
}

// clean makes the server's text safe to print. A proxy may repeat the request in it.
func (e *exchange) clean(text string) string {
	// One secret may be a part of another.
	slices.SortFunc(e.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range e.secrets {
		text = strings.NewReplacer(secret, "TOKEN", url.QueryEscape(secret), "TOKEN").Replace(text)
	}
	return plaintext.Clean(text, plaintext.ForeignLimit)
}

func (e *exchange) cleanAll(warnings []string) []string {
	for i, warning := range warnings {
		warnings[i] = e.clean(warning)
	}
	return warnings
}
