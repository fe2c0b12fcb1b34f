package apitest

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// Response is a server's answer.
type Response struct {
	Code     int
	Body     []byte
	Warnings []string
	Err      error

	t *testing.T
}

// Accepted checks for success with exactly one warning for each text, which it must contain.
func (r Response) Accepted(warnings ...string) {
	r.t.Helper()
	clustertest.Must(r.t, r.Err)
	if len(r.Warnings) != len(warnings) {
		r.t.Fatalf("got the warnings %q, want one for each of %q", r.Warnings, warnings)
	}
	Contains(r.t, strings.Join(r.Warnings, "\n"), warnings...)
}

// Refused checks for a status code and a message that contains each text.
func (r Response) Refused(code int, texts ...string) {
	r.t.Helper()
	if r.Code != code {
		r.t.Fatalf("got %d %s, want %d", r.Code, r.Body, code)
	}
	Contains(r.t, r.Err.Error(), texts...)
}

// WantRefusal is nil if the request was refused, for waiting until a policy takes effect.
func (r Response) WantRefusal() error {
	if r.Err == nil {
		return errors.New("the request is still accepted")
	}
	return nil
}

// Decode returns the body of a successful response.
func Decode[T any](r Response) *T {
	r.t.Helper()
	clustertest.Must(r.t, r.Err)
	var value T
	clustertest.Must(r.t, json.Unmarshal(r.Body, &value))
	return &value
}

// Contains checks that got contains each text.
func Contains(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is missing from:\n%s", text, got)
		}
	}
}

// Equal checks that two values are the same.
func Equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
