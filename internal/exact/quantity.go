package exact

import (
	"math"
	"math/big"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

const limitExponent = 30

// costly matches an exponent of four digits that is negative or follows too many digits for an int64,
// and one of ten, which can overflow into any other.
var costly = regexp.MustCompile(`^[-+]?(([0-9.]*[eE]-|[0-9.]{18,}[eE]\+?)0*[1-9][0-9]{3,}|[0-9.]*[eE]\+?0*[1-9][0-9]{9,})$`)

// CostlyToParse reports whether resource.ParseQuantity could take minutes, writing out the text's exponent digit by digit.
func CostlyToParse(text string) bool {
	return strings.ContainsAny(text, "eE") && costly.MatchString(strings.TrimSpace(text))
}

// Clamp limits q to ±1e30. Unlike Quantity.Cmp it never expands an exponent, so 1e999999999 is cheap.
func Clamp(q resource.Quantity) resource.Quantity {
	if q.IsZero() {
		return resource.Quantity{}
	}
	approximate := math.Abs(q.AsApproximateFloat64())
	if approximate < 0.5e30 {
		return q
	}
	limit := *resource.NewScaledQuantity(int64(q.Sign()), limitExponent)
	if approximate > 2e30 || q.Cmp(limit) == q.Sign() {
		return limit
	}
	return q
}

// Milli returns the clamped q in thousandths, rounded away from zero as Quantity.MilliValue does.
func Milli(q resource.Quantity) Int { return scaled(q, resource.Milli) }

func scaled(q resource.Quantity, scale resource.Scale) Int {
	q = Clamp(q)
	if math.Abs(q.AsApproximateFloat64()) < 9e18*math.Pow10(int(scale)) && q.Sign() >= 0 {
		return Of(q.ScaledValue(scale))
	}
	decimal := q.AsDec()
	digits := fromBig(new(big.Int).Abs(decimal.UnscaledBig()))
	if shift := -int64(scale) - int64(decimal.Scale()); shift >= 0 {
		digits = digits.Mul(pow10(shift))
	} else {
		digits = digits.DivUp(pow10(-shift))
	}
	return digits.Mul(Of(q.Sign()))
}

func pow10(n int64) Int {
	return fromBig(new(big.Int).Exp(big.NewInt(10), big.NewInt(n), nil))
}

// Ratio is the fraction Num/Den, where Den is positive.
type Ratio struct{ Num, Den Int }

// RatioOf returns the clamped q as a fraction.
func RatioOf(q resource.Quantity) Ratio {
	r := Ratio{scaled(q, resource.Nano), Of(1_000_000_000)}
	ten := Of(10)
	// Small terms keep later products within int64.
	for r.Den.Cmp(ten) >= 0 && r.Num.Div(ten).Mul(ten).Cmp(r.Num) == 0 {
		r = Ratio{r.Num.Div(ten), r.Den.Div(ten)}
	}
	return r
}

// Float divides the float64s that are nearest to the terms.
func (r Ratio) Float() float64 { return r.Num.Float() / r.Den.Float() }

// CmpOne returns -1, 0 or 1 as r is less than, equal to or greater than 1.
func (r Ratio) CmpOne() int { return r.Num.Cmp(r.Den) }

// Near reports whether 1-below <= r <= 1+above.
func (r Ratio) Near(below, above Ratio) bool {
	excess := r.Num.Add(r.Den.Neg())
	return excess.Mul(above.Den).Cmp(above.Num.Mul(r.Den)) <= 0 &&
		excess.Neg().Mul(below.Den).Cmp(below.Num.Mul(r.Den)) <= 0
}

// Times returns r*n rounded up, as a count: never negative, and saturated at math.MaxInt32.
func (r Ratio) Times(n int32) int32 {
	return max(0, r.Num.Mul(Of(n)).DivUp(r.Den).Int32())
}
