// Package safejson decodes JSON whose quantities nobody has checked. resource.Quantity takes minutes to parse 1e-999999999.
package safejson

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

var longExponent = regexp.MustCompile(`[0-9.]*[eE][-+]?[0-9]{4,}`)

// RefuseCostlyQuantities returns an error if decoding data into a value like scratch could take minutes.
// Other text, such as a commit's hash, can look like such a quantity. So it decodes a copy in which those exponents
// overflow an int64, which only a quantity minds.
func RefuseCostlyQuantities(data []byte, scratch any) error {
	if !mayHaveLongExponent(data) {
		return nil
	}
	found := false
	marked := longExponent.ReplaceAllStringFunc(string(data), func(number string) string {
		if !exact.CostlyToParse(number) {
			return number
		}
		found = true
		return number + "0000000000000000"
	})
	if found && errors.Is(json.Unmarshal([]byte(marked), scratch), resource.ErrSuffix) {
		return errors.New("the exponent of a quantity has too many digits")
	}
	return nil
}

// mayHaveLongExponent is true wherever longExponent matches. It spares most objects that slow search.
func mayHaveLongExponent(data []byte) bool {
	digits := 0
	for _, c := range slices.Backward(data) {
		switch {
		case '0' <= c && c <= '9':
			digits++
		case digits >= 4 && (c == 'e' || c == 'E'):
			return true
		case c != '-' && c != '+':
			digits = 0
		}
	}
	return false
}

// Unmarshal is json.Unmarshal for an object that has quantities.
func Unmarshal[T any](data []byte, object *T) error {
	if err := RefuseCostlyQuantities(data, new(T)); err != nil {
		return err
	}
	return json.Unmarshal(data, object)
}
