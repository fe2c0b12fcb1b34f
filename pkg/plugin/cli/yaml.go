package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// maxPieceBytes is the most JSON that is converted at once. The YAML library needs a hundred times that in memory.
const maxPieceBytes = 64 << 10

// yamlWriter writes a large value as YAML, piece by piece.
type yamlWriter struct {
	out *bufio.Writer
	// dashes is the number of list items that start on the next line.
	dashes int
}

func printYAML(w io.Writer, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	y := &yamlWriter{out: bufio.NewWriter(w)}
	if err := y.write(data, 0); err != nil {
		return err
	}
	return y.out.Flush()
}

func isLarge(data json.RawMessage) bool {
	return len(data) > maxPieceBytes && (data[0] == '{' || data[0] == '[')
}

func (y *yamlWriter) write(data json.RawMessage, depth int) error {
	switch {
	case !isLarge(data):
		return y.writePiece(data, depth)
	case data[0] == '[':
		return y.writeList(data, depth)
	default:
		return y.writeObject(data, depth)
	}
}

func (y *yamlWriter) writeList(data json.RawMessage, depth int) error {
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return err
	}
	for _, item := range items {
		y.dashes++
		if err := y.write(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (y *yamlWriter) writeObject(data json.RawMessage, depth int) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if err := y.writeField(key, fields[key], depth); err != nil {
			return err
		}
	}
	return nil
}

func (y *yamlWriter) writeField(key string, value json.RawMessage, depth int) error {
	if !isLarge(value) {
		return y.writePiece(map[string]json.RawMessage{key: value}, depth)
	}
	// A large value belongs to a field of our own, whose name needs no quotes.
	y.writeLine([]byte(key+":\n"), depth)
	if value[0] == '[' {
		return y.writeList(value, depth)
	}
	return y.writeObject(value, depth+1)
}

func (y *yamlWriter) writePiece(piece any, depth int) error {
	text, err := yaml.Marshal(piece)
	for line := range bytes.Lines(text) {
		y.writeLine(line, depth)
	}
	return err
}

// writeLine leaves an error for Flush to return.
func (y *yamlWriter) writeLine(line []byte, depth int) {
	_, _ = y.out.WriteString(strings.Repeat("  ", depth-y.dashes) + strings.Repeat("- ", y.dashes))
	_, _ = y.out.Write(line)
	y.dashes = 0
}
