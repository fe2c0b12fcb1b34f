package forecast

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"
)

// The stored form is a byte for the format, the content's differences in DEFLATE, and the CRC-32 of both.
// Every later format keeps the first byte and the checksum, so that it can be told from damage.
//
// It is compressed because the API server's work grows with its size: at each save, and each time it checks its cache against etcd.
const (
	format       = 1
	checksumSize = crc32.Size
)

var (
	// ErrDamaged is the error for data that is no stored series.
	ErrDamaged = errors.New("the load's history is damaged")
	// ErrNewerFormat is the error for data that a later release has written.
	ErrNewerFormat = errors.New("the load's history has a newer format")
)

// compressors are reused, since each takes 30 times the memory of a series. Noise has no repeats to look for.
var compressors = sync.Pool{New: func() any {
	// The only error is for an unknown level.
	compressor, _ := flate.NewWriter(nil, flate.HuffmanOnly)
	return compressor
}}

func pack(content []byte) ([]byte, error) {
	compressor := compressors.Get().(*flate.Writer)
	defer compressors.Put(compressor)
	body := bytes.NewBuffer([]byte{format})
	compressor.Reset(body)
	_, err := compressor.Write(differences(content))
	if err := errors.Join(err, compressor.Close()); err != nil {
		return nil, err
	}
	return withChecksum(body.Bytes()), nil
}

func withChecksum(body []byte) []byte { return order.AppendUint32(body, crc32.ChecksumIEEE(body)) }

func unpack(data []byte) (content []byte, err error) {
	if len(data) <= checksumSize {
		return nil, fmt.Errorf("%w: it has only %d bytes", ErrDamaged, len(data))
	}
	body, checksum := data[:len(data)-checksumSize], data[len(data)-checksumSize:]
	switch {
	case crc32.ChecksumIEEE(body) != order.Uint32(checksum):
		return nil, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	case body[0] > format:
		return nil, fmt.Errorf("%w: it has format %d, and this release reads up to %d", ErrNewerFormat, body[0], format)
	case body[0] != format:
		return nil, fmt.Errorf("%w: there is no format %d", ErrDamaged, body[0])
	}
	content, err = io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(body[1:])), int64(maxContent)+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	case len(content) > maxContent:
		return nil, fmt.Errorf("%w: it is longer than any series", ErrDamaged)
	}
	return sums(content), nil
}

// differences takes from each byte of the hours the earlier one that is most like it. Real loads then compress to 60% of the size.
func differences(content []byte) []byte {
	result := slices.Clone(content)
	for i := headerSize; i < len(content); i++ {
		result[i] -= predicted(content, i)
	}
	return result
}

// sums undoes differences, in place.
func sums(content []byte) []byte {
	for i := headerSize; i < len(content); i++ {
		content[i] += predicted(content, i)
	}
	return content
}

// predicted returns the minute before for a minute's code, and the hour before for an hour's number and top.
func predicted(content []byte, i int) byte {
	switch offset := (i - headerSize) % hourSize; {
	case offset > codesOffset:
		return content[i-1]
	case offset == codesOffset:
		return topCode
	case i >= headerSize+hourSize:
		return content[i-hourSize]
	default:
		return 0
	}
}
