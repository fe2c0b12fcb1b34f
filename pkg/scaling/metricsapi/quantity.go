package metricsapi

import (
	"bytes"
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

const maxQuantityLength = 400

// costly matches the quantities that resource.ParseQuantity would expand digit by digit.
var costly = regexp.MustCompile(`[eE]-0*[1-9][0-9]{3}|[0-9.]{18}[eE]\+?0*[1-9][0-9]{3}`)

// quantity is a resource.Quantity that refuses what would take minutes to parse.
type quantity resource.Quantity

func (q *quantity) UnmarshalJSON(text []byte) error {
	if len(text) > maxQuantityLength || bytes.ContainsAny(text, "eE") && costly.Match(text) {
		return errors.New("a value has too many digits")
	}
	return (*resource.Quantity)(q).UnmarshalJSON(text)
}
