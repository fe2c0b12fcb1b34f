package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// Stdin is the file name that stands for standard input.
	Stdin = "-"
	// MaxFileBytes is the limit on a manifest and on a load.
	MaxFileBytes = 64 << 20
)

// FileName returns a file's name for a message.
func FileName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// ReadText returns a file as UTF-8, without a byte order mark.
func ReadText(path string, stdin io.Reader) ([]byte, error) {
	source := stdin
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxFileBytes+1))
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", FileName(path), MaxFileBytes>>20)
	}
	return text, err
}
