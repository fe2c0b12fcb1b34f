package main

import (
	"os"
	"testing"
)

func TestBrokenLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("docs", 0o700); err != nil {
		t.Fatal(err)
	}
	// The order matters: the later files link to the first.
	for _, c := range []struct {
		file, text string
		broken     int
	}{
		{"docs/a.md", "# It's `a` page\n\n[up](#its-a-page) [web](https://example.com/x)\n\n```\n[code](none.md)\n```\n", 0},
		{"docs/b.md", "| In a table |\n| --- |\n| [good](a.md#its-a-page) [heading](a.md#none) |\n\n![picture](none.png) [own](#none)\n", 3},
		{"alerts.yaml", "see docs/a.md#its-a-page, docs/a.md#none and docs/none.md.", 2},
	} {
		if err := os.WriteFile(c.file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if errs := brokenLinks(c.file); len(errs) != c.broken {
			t.Errorf("%s: want %d broken links, got %v", c.file, c.broken, errs)
		}
	}
}
