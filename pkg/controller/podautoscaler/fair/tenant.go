// Package fair shares scarce requests among namespaces. Namespaces take turns, and work that may yield
// goes only when no other work waits.
package fair

import (
	"context"
	"errors"
	"time"
)

// ErrWithdrawn is the error of a request that was never sent, because its tenant no longer wanted it.
var ErrWithdrawn = errors.New("the request was withdrawn before it was sent")

// Tenant says on whose behalf work is done.
type Tenant struct {
	Namespace string
	// YieldUntil is the time until which the work gives way to all work that does not.
	YieldUntil time.Time
	// Withdrawn ends a request's wait for its turn. Unlike a context, it leaves alone one that has been sent.
	Withdrawn <-chan struct{}
}

type tenantKey struct{}

// WithTenant attributes the requests that are made with the returned context.
func WithTenant(ctx context.Context, tenant Tenant) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// TenantOf returns the tenant of ctx, or the zero Tenant, which never yields.
func TenantOf(ctx context.Context) Tenant {
	tenant, _ := ctx.Value(tenantKey{}).(Tenant)
	return tenant
}
