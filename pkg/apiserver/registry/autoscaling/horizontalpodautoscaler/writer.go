package horizontalpodautoscaler

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
)

// writer is what the client of a PUT calls itself.
type writer struct {
	// program is the User-Agent up to its first slash.
	program string
	// manager is the client's name in managedFields.
	manager string
}

type userAgentKey struct{}

// WithUserAgent passes the User-Agent of a PUT to Admission, which is given no headers.
func WithUserAgent(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && strings.HasPrefix(r.URL.Path, "/apis/autoscaling/") {
			r = r.WithContext(context.WithValue(r.Context(), userAgentKey{}, r.UserAgent()))
		}
		next.ServeHTTP(w, r)
	})
}

func writerOf(ctx context.Context, attrs admission.Attributes) writer {
	userAgent, _ := ctx.Value(userAgentKey{}).(string)
	program, _, _ := strings.Cut(userAgent, "/")
	var manager string
	if options, ok := attrs.GetOperationOptions().(*metav1.UpdateOptions); ok {
		manager = options.FieldManager
	}
	return writer{program: program, manager: cmp.Or(manager, program)}
}

// isKubectl is false for a plugin such as kubectl-foo, which may be built on stock's types.
// The manager finds a kubectl whose binary has another name.
func (w writer) isKubectl() bool {
	return strings.TrimSuffix(w.program, ".exe") == "kubectl" || w.manager == "kubectl-replace"
}

// sees reports whether the client is known to be able to send the field: kubectl sends its manifest
// as it is, and a manager that owns the field has sent it before.
func (w writer) sees(f addedField, managers []metav1.ManagedFieldsEntry) (bool, error) {
	if w.isKubectl() {
		return true, nil
	}
	for _, entry := range managers {
		if entry.Manager != w.manager {
			continue
		}
		if owned, err := ownedBy(entry); err != nil || owned.Has(f.managedPath(entry.APIVersion)) {
			return err == nil, err
		}
	}
	return false, nil
}
