package plaintext

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"github.com/kube-hpa/kube-hpa/test/seeded"
)

func TestMain(m *testing.M) {
	seeded.Checks(1000)
	m.Run()
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"just ten é": "just ten é", "eleven é ok": "eleven ...", "a\r\nb\tc": "a  b c", "\x1b[0m\u009b\u202e\x00ok": "[0mok", "\xff": "\ufffd",
	} {
		if got := Clean(text, 10); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestFitBoundsTheJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.OneOf(rapid.String(), rapid.StringMatching(`[<>&"\\\x{2028}é]*`)).Draw(t, "text"), rapid.IntRange(3, 40).Draw(t, "limit")
		if encoded, err := json.Marshal(Fit(text, limit)); err != nil || len(encoded)-len(`""`) > limit {
			t.Errorf("%s exceeds %d bytes (%v)", encoded, limit, err)
		}
	})
}
