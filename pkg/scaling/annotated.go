package scaling

import (
	"fmt"
	"strings"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

// maxUnknownKeys is the most unknown keys that are reported.
const maxUnknownKeys = 3

// readAnnotations returns the values that the gates allow, and says what is wrong with the others.
func (f Features) readAnnotations(hpa *hpav2.HorizontalPodAutoscaler) (values annotations.Values, problems []string) {
	values, unreadable := annotations.Parse(hpa.Annotations)
	for _, problem := range unreadable {
		problems = append(problems, problem.String())
	}
	ignore := func(key, because string) {
		problems = append(problems, annotations.IgnoredReport(key, because))
	}

	switch field := hpa.Spec.SelectionStrategy; {
	case values.SelectionStrategy == "":
	case !f.SelectionStrategy:
		values.SelectionStrategy = ""
		problems = append(problems, annotations.Find(annotations.SelectionStrategy).GateReport())
	case field != nil && *field != values.SelectionStrategy:
		ignore(annotations.SelectionStrategy, "spec.selectionStrategy is set")
	}
	switch behavior := hpa.Spec.Behavior; {
	case values.SyncPeriodSeconds == 0:
	case !f.SyncPeriod:
		values.SyncPeriodSeconds = 0
		problems = append(problems, annotations.Find(annotations.SyncPeriodSeconds).GateReport())
	case behavior != nil && behavior.SyncPeriodSeconds != nil && *behavior.SyncPeriodSeconds != values.SyncPeriodSeconds:
		ignore(annotations.SyncPeriodSeconds, "spec.behavior.syncPeriodSeconds is set")
	}
	if entry := values.Calendar.Unreachable(f.baseOf(&hpa.Spec)); entry != "" {
		problems = append(problems, fmt.Sprintf("annotation %s: %s", annotations.Schedules, entry))
	}
	if entry := values.Sources.Unused(hpa.Spec.Metrics); entry != "" {
		problems = append(problems, fmt.Sprintf("annotation %s: %s", annotations.Sources, entry))
	}
	unknown := annotations.UnknownKeys(WithoutInvalidMark(hpa.Annotations))
	for _, key := range unknown[:min(len(unknown), maxUnknownKeys)] {
		ignore(plaintext.Clean(key, plaintext.ForeignLimit), "there is no such setting")
	}
	return values, problems
}

// ownAnnotations returns the annotations that have kube-hpa's prefix, or nil.
func ownAnnotations(all map[string]string) (own map[string]string) {
	for key, value := range all {
		if len(key) >= len(annotations.Prefix) && strings.EqualFold(key[:len(annotations.Prefix)], annotations.Prefix) {
			if own == nil {
				own = map[string]string{}
			}
			own[key] = value
		}
	}
	return own
}
