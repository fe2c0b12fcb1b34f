package cli

import (
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestAShellReadsACommandAsItsWords(t *testing.T) {
	words := []string{"plain/a=b", "", "two words", `it's "$(echo x)" ` + "`echo y`", `a\b;*`, "app in (a,b)", "~", "#"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", Command(append([]string{"printf", `%s\n`}, words...)...)).Output()
	if want := strings.Join(words, "\n") + "\n"; err != nil || string(out) != want {
		t.Errorf("want %q, got %q and %v", want, out, err)
	}
}

func TestFigures(t *testing.T) {
	for want, got := range map[string]string{
		"4.67": Figure(4.667, false), "0.025": Figure(0.025, false), "12,346": Figure(12345.6, false), "-3": Figure(-3, false), "0": Figure(0, true),
		"1e+30": Figure(1e30, false), "1.5Gi": Figure(1.5*(1<<30), true), "100.67Mi": Figure(103083<<10, true),
		"0s": Duration(0), "10s": Duration(10 * time.Second), "1m30s": Duration(90 * time.Second), "10m": Duration(10 * time.Minute), "20h": Duration(20 * time.Hour),
	} {
		if got != want {
			t.Errorf("want %s, got %s", want, got)
		}
	}
}
