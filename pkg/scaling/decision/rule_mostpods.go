package decision

import "fmt"

// keepWhileMostAreAbove keeps a few idle pods, or ones with a large request, from taking replicas from the busy ones.
func keepWhileMostAreAbove(e *estimate) {
	if e.scalesDown() && 2*e.groups.above > e.groups.measured.pods {
		e.keepInDoubt(e.in.Replicas)
		e.Because = fmt.Sprintf("is below target on average, but the count stays at %d because most pods are above it", e.Replicas)
	}
}
