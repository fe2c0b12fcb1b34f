package exact

import (
	"math"
	"math/big"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(5000)
	m.Run()
}

func TestAgreesWithBigInt(t *testing.T) {
	edges := rapid.SampledFrom([]int64{0, 1, -1, math.MaxInt64, math.MinInt64, math.MinInt64 + 1, math.MaxInt32, 1 << 32})
	operand := rapid.Custom(func(t *rapid.T) Int {
		n := big.NewInt(rapid.OneOf(edges, rapid.Int64()).Draw(t, "n"))
		return fromBig(n.Lsh(n, rapid.SampledFrom([]uint{0, 0, 1, 40}).Draw(t, "shift")))
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := operand.Draw(t, "a"), operand.Draw(t, "b")
		x, y := a.big(), b.big()
		check := func(operation string, got Int, want *big.Int) {
			if got.Cmp(fromBig(want)) != 0 || (got.large == nil) != (fromBig(want).large == nil) {
				t.Errorf("%s %s %s = %s, want %s", a, operation, b, got, want)
			}
		}
		check("+", a.Add(b), new(big.Int).Add(x, y))
		check("-", a.Add(b.Neg()), new(big.Int).Sub(x, y))
		check("*", a.Mul(b), new(big.Int).Mul(x, y))
		check("cmp", Of(a.Cmp(b)), big.NewInt(int64(x.Cmp(y))))
		if b.Sign() > 0 {
			check("/", a.Div(b), new(big.Int).Quo(x, y))
			floorOfNegated := new(big.Int).Div(new(big.Int).Neg(x), y)
			check("/ up", a.DivUp(b), floorOfNegated.Neg(floorOfNegated))
		}
	})
}

func TestMilli(t *testing.T) {
	const limit = "1000000000000000000000000000000000"
	for quantity, want := range map[string]string{
		"0": "0", "0e999999999": "0", "1n": "1", "-1n": "-1", "1500u": "2", "-1500u": "-2", "1.5Gi": "1610612736000",
		"9223372036854775807m": "9223372036854775807", "9223372036854775808m": "9223372036854775808", "8Ei": "9223372036854775807000",
		"999999999999999999999999999999.9999": limit, "999999999999999999999999999999": "999999999999999999999999999999000",
		"1e30": limit, "1000000000000000000000000000001": limit, "1e999999999": limit, "-1e999999999": "-" + limit,
	} {
		if got := Milli(resource.MustParse(quantity)).String(); got != want {
			t.Errorf("Milli(%s) = %s, want %s", quantity, got, want)
		}
	}
}

func TestOrdinaryValuesDoNotAllocate(t *testing.T) {
	memory, tolerance := resource.MustParse("64Gi"), RatioOf(resource.MustParse("0.1"))
	if allocations := testing.AllocsPerRun(10, func() {
		ratio := Ratio{Milli(memory).Mul(Of(1000)).Mul(Of(100)).Div(Milli(memory)), Of(70)}
		if ratio.Near(tolerance, tolerance) || ratio.Times(7) != 10_000 {
			t.Error("wrong result")
		}
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
