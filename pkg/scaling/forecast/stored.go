package forecast

import (
	"encoding/binary"
	"fmt"
	"math"
)

// The content of a stored series, in big-endian order:
//
//	8 bytes   the minute of the last sample
//	3 × 16    for each pattern, the rises that it expected and those that came, as float64
//	n × 66    for each hour with a sample, its number (4), its top level (2) and its codes (60)
const (
	headerSize  = 8 + 16*len(patterns)
	codesOffset = 4 + 2
	hourSize    = codesOffset + 60
	maxContent  = headerSize + keptHours*hourSize
)

var order = binary.BigEndian

// MarshalBinary returns the stored form, which has at most 22 KiB.
func (s *Series) MarshalBinary() ([]byte, error) { return pack(s.content()) }

func (s *Series) content() []byte {
	data := make([]byte, 0, maxContent)
	data = order.AppendUint64(data, uint64(s.latest))
	for _, r := range s.trust.records {
		data = order.AppendUint64(data, math.Float64bits(r.Expected))
		data = order.AppendUint64(data, math.Float64bits(r.Came))
	}
	for i := range s.hours {
		if h := &s.hours[i]; !h.empty() {
			data = order.AppendUint32(data, uint32(s.numberAt(i)))
			data = order.AppendUint16(data, uint16(h.top))
			data = append(data, h.codes[:]...)
		}
	}
	return data
}

// UnmarshalBinary replaces the series with a stored one. After an error, which is ErrDamaged or ErrNewerFormat, it is as it was.
func (s *Series) UnmarshalBinary(data []byte) error {
	content, err := unpack(data)
	if err != nil {
		return err
	}
	if hours := len(content) - headerSize; hours < 0 || hours%hourSize != 0 {
		return fmt.Errorf("%w: no series has a size of %d bytes", ErrDamaged, len(content))
	}
	var read Series
	if !read.readHeader(content[:headerSize]) || !read.readHours(content[headerSize:]) {
		return fmt.Errorf("%w: a number in it is out of range", ErrDamaged)
	}
	*s = read
	return nil
}

func (s *Series) readHeader(data []byte) (valid bool) {
	s.latest = int64(order.Uint64(data))
	for i := range s.trust.records {
		r, fields := &s.trust.records[i], data[8+16*i:]
		r.Expected = math.Float64frombits(order.Uint64(fields))
		r.Came = math.Float64frombits(order.Uint64(fields[8:]))
		inRange := r.Came >= 0 && r.Expected >= 0 && !math.IsInf(r.Expected+r.Came, 0)
		if !inRange {
			return false
		}
	}
	s.trust.earlier, s.trust.reviewed = s.trust.records, s.latest
	return s.latest >= 0 && s.latest <= lastMinute
}

func (s *Series) readHours(data []byte) (valid bool) {
	for ; len(data) > 0; data = data[hourSize:] {
		number := order.Uint32(data)
		h := hour{lap: uint16(number / keptHours), top: level(order.Uint16(data[4:])), codes: [60]uint8(data[codesOffset:])}
		if number > lastMinute/60 || !h.valid() {
			return false
		}
		s.hours[number%keptHours] = h
	}
	return true
}

func (h *hour) valid() bool {
	for _, code := range h.codes {
		if code > tooLowCode && h.decode(code) < 0 {
			return false
		}
	}
	return h.top >= 0 && h.top <= topLevel
}
