package apiserver

import (
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Every update compares the object with the stored one, in several places and before validation.
// They all use this one table, whose rule for quantities would write out 1e999999999 in full.
func init() {
	utilruntime.Must(equality.Semantic.AddFunc(equalQuantities))
}

// equalQuantities gives the answer of Quantity.Equal, at a cost that depends on the digits and not on the exponents.
func equalQuantities(a, b resource.Quantity) bool {
	switch {
	case a == b:
		return true
	case a.IsZero() || b.IsZero():
		return a.IsZero() && b.IsZero()
	}
	x, y := a.AsDec(), b.AsDec()
	// Equal values differ in scale by no more than the longer one has digits, and it has fewer digits than bits.
	gap := int64(x.Scale()) - int64(y.Scale())
	return max(gap, -gap) <= int64(max(x.UnscaledBig().BitLen(), y.UnscaledBig().BitLen())) && x.Cmp(y) == 0
}
