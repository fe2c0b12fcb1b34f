package decision

// MissingCause is why pods that a target was asked for do not come.
type MissingCause string

// The causes of missing pods.
const (
	Unschedulable MissingCause = "Unschedulable"
	ImagePull     MissingCause = "ImagePull"
	NotCreated    MissingCause = "NotCreated"
)

// MissingPods are the replicas that a target was asked for and that neither run nor are starting. They change no count.
type MissingPods struct {
	Count int32
	// Cause is the one that most of them have.
	Cause MissingCause
	// Message is what the scheduler, the kubelet or the workload says. It is empty if that says nothing.
	Message string
}
