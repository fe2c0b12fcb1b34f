package metricsapi

import (
	"bytes"
	"errors"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

const maxQuantityLength = 400

// quantity is a resource.Quantity that refuses what would take minutes to parse.
type quantity resource.Quantity

func (q *quantity) UnmarshalJSON(text []byte) error {
	if len(text) > maxQuantityLength || exact.CostlyToParse(string(bytes.Trim(text, `"`))) {
		return errors.New("a value has too many digits")
	}
	return (*resource.Quantity)(q).UnmarshalJSON(text)
}
