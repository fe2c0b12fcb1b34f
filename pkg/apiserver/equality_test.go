package apiserver

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestOrdinaryQuantitiesCompareAsInStock(t *testing.T) {
	texts := []string{
		"0", "0m", "0e20", "1n", "1m", "0.001", "1", "1000m", "-1", "-1000m", "1k", "1e3", "1Ki", "1024", "1.5Gi", "1536Mi",
		"1E", "1e18", "1000000000000000000", "1e30", "1000000000000000000000000000000", "1000000000000000000000000000001",
	}
	for _, x := range texts {
		for _, y := range texts {
			a, b := resource.MustParse(x), resource.MustParse(y)
			if got, want := equality.Semantic.DeepEqual(a, b), a.Equal(b); got != want {
				t.Errorf("%s and %s are equal: got %t, want %t", x, y, got, want)
			}
		}
	}
}

// Quantity.Equal would outlast the test's timeout on most of these.
func TestHugeQuantitiesAreNotWrittenOut(t *testing.T) {
	for other, want := range map[string]bool{
		"10e999999998": true, "2e999999999": false, "-1e999999999": false, "1e499999999": false, "1": false, "0": false, "0e-999999999": false,
	} {
		a, b := resource.MustParse("1e999999999"), resource.MustParse(other)
		if equality.Semantic.DeepEqual(a, b) != want || equality.Semantic.DeepEqual(b, a) != want {
			t.Errorf("1e999999999 and %s are equal: want %t", other, want)
		}
	}
}
