package annotations

import (
	"strings"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// SelectionStrategy stands in for spec.selectionStrategy.
const SelectionStrategy = Prefix + "selection-strategy"

var selectionStrategy = Annotation{
	Key: SelectionStrategy, Meaning: "Which pods count, in place of spec.selectionStrategy", Gate: "HPASelectionStrategy",
	Allowed: "LabelSelector or OwnerReferences", read: readStrategy,
	UnderStock: "counts every pod that the selector matches, not only the target's own",
	inForce:    func(v *Values, _ time.Time) bool { return v.SelectionStrategy == hpav2.OwnerReferences },
}

func readStrategy(v *Values, text string) error {
	for _, strategy := range []hpav2.SelectionStrategy{hpav2.LabelSelector, hpav2.OwnerReferences} {
		if strings.EqualFold(strings.TrimSpace(text), string(strategy)) {
			v.SelectionStrategy = strategy
			return nil
		}
	}
	return errNotAllowed
}
