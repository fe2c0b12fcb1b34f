package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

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

// ReadText returns a file as UTF-8, without a byte order mark, and with each line ended by a line feed alone.
func ReadText(path string, stdin io.Reader) ([]byte, error) {
	if strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://") {
		return nil, fmt.Errorf("%s is a URL, and only files are read; download it, or pipe it in and give - as the name", path)
	}
	source := stdin
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	decoded := transform.NewReader(source, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxFileBytes+1))
	if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", FileName(path), MaxFileBytes>>20)
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	return text, err
}
