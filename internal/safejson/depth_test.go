package safejson

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestFlattenEmptiesOnlyWhatIsTooDeep(t *testing.T) {
	nested := func(depth int, inner string) string {
		return strings.Repeat(`{"a":`, depth) + inner + strings.Repeat("}", depth)
	}
	brackets := `"\\\"` + strings.Repeat("[", 500) + `\\"`
	for text, want := range map[string]string{
		nested(maxDepth, "1"):                nested(maxDepth, "1"),
		nested(2, brackets):                  nested(2, brackets),
		nested(20_000, brackets) + `{"b":1}`: nested(maxDepth, "{}") + `{"b":1}`,
		nested(maxDepth, "[[1],2]"):          nested(maxDepth, "[]"),
	} {
		got, err := io.ReadAll(Flatten(io.NopCloser(iotest.OneByteReader(strings.NewReader(text)))))
		if err != nil || string(got) != want {
			t.Errorf("got %d bytes and %v, want %d bytes", len(got), err, len(want))
		}
	}
}
