package forecast

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"os"
	"slices"
	"testing"
	"time"
)

func marshal(t *testing.T, s *Series) []byte {
	t.Helper()
	data, err := s.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func restored(t *testing.T, s *Series) *Series {
	t.Helper()
	read := &Series{}
	if err := read.UnmarshalBinary(marshal(t, s)); err != nil {
		t.Fatal(err)
	}
	return read
}

func packed(t *testing.T, content []byte) []byte {
	t.Helper()
	data, err := pack(content)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTheStoredFormLosesNothing(t *testing.T) {
	for _, s := range []*Series{{}, learned(nineOClock, time.Hour), learned(noisy(nineOClock), 15*Day)} {
		read := restored(t, s)
		if !maps.Equal(pointsOf(read), pointsOf(s)) || read.trust.records != s.trust.records {
			t.Errorf("a series of %d points has changed", len(pointsOf(s)))
		}
		if size := len(marshal(t, s)); size > 14<<10 {
			t.Errorf("it has %d bytes", size)
		}
	}
}

func TestALoadThatDriftsIsStoredSmall(t *testing.T) {
	waves := func(at time.Duration) float64 { return 1000 * math.Exp(math.Sin(at.Hours())) }
	if size := len(marshal(t, learned(waves, 15*Day))); size > 6<<10 {
		t.Errorf("it has %d bytes", size)
	}
}

// The file has three days of nineOClock. Users have stored this format, so the file must never change.
func TestFormat1Opens(t *testing.T) {
	data, err := os.ReadFile("testdata/format-1.bin")
	if err != nil {
		t.Fatal(err)
	}
	s := &Series{}
	if err := s.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	if !maps.Equal(pointsOf(s), pointsOf(learned(nineOClock, 3*Day))) || !near(s.trust.records[0].Came, 6000, 0.2) {
		t.Errorf("it has %d points and the records %v", len(pointsOf(s)), s.trust.records)
	}
	expectRise(t, s, 3*Day+beforeNine, 2000)
}

func TestDamageIsRefused(t *testing.T) {
	s := learned(nineOClock, 2*time.Hour)
	data, before := marshal(t, s), *s
	body := s.content()
	edited := func(at int, with ...byte) []byte {
		return packed(t, slices.Concat(body[:at], with, body[at+len(with):]))
	}
	damaged := [][]byte{
		withChecksum([]byte{0}), withChecksum([]byte{format}), withChecksum(slices.Clone(data[:len(data)/2])),
		packed(t, nil), packed(t, body[:len(body)-1]), packed(t, slices.Concat(body, make([]byte, keptHours*hourSize))),
		edited(0, 0xff), edited(8, order.AppendUint64(nil, math.Float64bits(math.NaN()))...),
		edited(headerSize, 0xff), edited(headerSize+4, 0x7f), edited(headerSize+4, 0, 0, tooLowCode+1),
	}
	for i := range data {
		flipped := slices.Clone(data)
		flipped[i] ^= 0x10
		damaged = append(damaged, flipped, data[:i])
	}
	for i, data := range damaged {
		if err := s.UnmarshalBinary(data); !errors.Is(err, ErrDamaged) || *s != before {
			t.Errorf("case %d: got %v", i, err)
		}
	}
	if err := s.UnmarshalBinary(withChecksum([]byte{format + 1})); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("a later format gives %v", err)
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(learned(nineOClock, 2*time.Hour).content())
	f.Fuzz(func(t *testing.T, body []byte) {
		s := &Series{}
		if s.UnmarshalBinary(packed(t, body)) != nil {
			return
		}
		if !bytes.Equal(marshal(t, s), marshal(t, restored(t, s))) {
			t.Error("it changes when it is stored again")
		}
		for at, demand := range s.Points() {
			if rise := s.Expect(at.Add(Day), demand, twoMinutes).Rise; !usable(demand) || !(rise >= 0) {
				t.Fatalf("at %s: the demand is %g and the rise %g", at, demand, rise)
			}
		}
	})
}
