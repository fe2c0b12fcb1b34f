// Package exact is integer arithmetic that cannot overflow. It allocates only for values beyond int64.
package exact

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
)

// Int is an immutable integer of any size. The zero value is 0.
type Int struct {
	small int64
	// large is set exactly when the magnitude exceeds math.MaxInt64.
	large *big.Int
}

// Of returns n as an Int.
func Of[T int | int32 | int64](n T) Int {
	if int64(n) == math.MinInt64 {
		return Int{large: big.NewInt(math.MinInt64)}
	}
	return Int{small: int64(n)}
}

func fromBig(n *big.Int) Int {
	if n.IsInt64() {
		return Of(n.Int64())
	}
	return Int{large: n}
}

func (a Int) big() *big.Int {
	if a.large != nil {
		return a.large
	}
	return big.NewInt(a.small)
}

// Add returns a+b.
func (a Int) Add(b Int) Int {
	if sum := a.small + b.small; a.large == nil && b.large == nil && (sum > a.small) == (b.small > 0) {
		return Of(sum)
	}
	return fromBig(new(big.Int).Add(a.big(), b.big()))
}

// Neg returns -a.
func (a Int) Neg() Int {
	if a.large == nil {
		return Int{small: -a.small}
	}
	return Int{large: new(big.Int).Neg(a.large)}
}

// Mul returns a*b.
func (a Int) Mul(b Int) Int {
	if a.large == nil && b.large == nil {
		if high, low := bits.Mul64(magnitude(a.small), magnitude(b.small)); high == 0 && low <= math.MaxInt64 {
			return Int{small: a.small * b.small}
		}
	}
	return fromBig(new(big.Int).Mul(a.big(), b.big()))
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// Div returns a/b, rounded toward zero. b must not be zero.
func (a Int) Div(b Int) Int {
	if a.large == nil && b.large == nil {
		return Int{small: a.small / b.small}
	}
	return fromBig(new(big.Int).Quo(a.big(), b.big()))
}

// DivUp returns a/b, rounded toward positive infinity. b must be positive.
func (a Int) DivUp(b Int) Int {
	quotient := a.Div(b)
	if quotient.Mul(b).Cmp(a) < 0 {
		return quotient.Add(Of(1))
	}
	return quotient
}

// DivNearest returns a/b, with halves rounded away from zero. b must be positive.
func (a Int) DivNearest(b Int) Int {
	return a.Mul(Of(2)).Add(b.Mul(Of(a.Sign()))).Div(b.Mul(Of(2)))
}

// Cmp returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int) Cmp(b Int) int {
	if a.large == nil && b.large == nil {
		return cmp.Compare(a.small, b.small)
	}
	return a.big().Cmp(b.big())
}

// Sign returns -1, 0 or 1.
func (a Int) Sign() int { return a.Cmp(Int{}) }

// Int64 returns a, and whether it fits.
func (a Int) Int64() (int64, bool) { return a.small, a.large == nil }

// Int32 returns the int32 that is nearest to a.
func (a Int) Int32() int32 {
	n := a.small
	if a.large != nil {
		n = int64(a.large.Sign()) * math.MaxInt64
	}
	return int32(min(max(n, math.MinInt32), math.MaxInt32))
}

// Float returns the float64 that is nearest to a.
func (a Int) Float() float64 {
	if a.large == nil {
		return float64(a.small)
	}
	nearest, _ := a.large.Float64()
	return nearest
}

// String returns a in decimal.
func (a Int) String() string { return a.big().String() }
