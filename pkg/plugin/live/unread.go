package live

// UnreadCause says why the plugin could not read something that the manager may.
type UnreadCause string

const (
	// Forbidden is the lack of a permission of this user's.
	Forbidden UnreadCause = "Forbidden"
	// Slow is a metrics API that took longer than the plugin waits.
	Slow UnreadCause = "Slow"
	// StaleDiscovery is an API server that does not say, at present, what an API group serves.
	StaleDiscovery UnreadCause = "StaleDiscovery"
)

// UnreadError is a failure of the plugin's own read. It says nothing about the HPA.
type UnreadError struct {
	Cause UnreadCause
	Err   error
}

func (e *UnreadError) Error() string { return e.Err.Error() }
func (e *UnreadError) Unwrap() error { return e.Err }

// NotServedError is the error of a query to a metrics API that the cluster does not have. By itself, a 404 could be a misspelt metric.
type NotServedError struct{ Err error }

func (e *NotServedError) Error() string { return e.Err.Error() }
func (e *NotServedError) Unwrap() error { return e.Err }
