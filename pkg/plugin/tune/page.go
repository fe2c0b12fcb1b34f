package tune

import (
	"bytes"
	_ "embed"
	"errors"
	"html/template"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

//go:embed page.html
var pageTemplate string

// pageFile is the value of --report. The empty one is no page.
type pageFile string

func (f *pageFile) String() string { return string(*f) }

// Type implements pflag.Value.
func (*pageFile) Type() string { return "string" }

// Set implements pflag.Value. It finds a wrong directory now, and not after minutes of work.
func (f *pageFile) Set(path string) error {
	if !strings.EqualFold(filepath.Ext(path), ".html") {
		return errors.New("it must end in .html")
	}
	*f = pageFile(path)
	_, err := os.Stat(filepath.Dir(path))
	return err
}

// page is what page.html shows.
type page struct {
	Header  string
	Summary []string
	Rows    []pageRow
	Total   []string
	Parts   int
}

type pageRow struct {
	Cells []string
	// The rest is empty for an HPA that is skipped.
	Sketch     *sketch
	Split, End string
	Changes    []pageChange
	Notes      []string
}

type pageChange struct {
	Verdict string
	Diff    []string
}

func (f pageFile) save(r *fleetReport) error {
	if f == "" {
		return nil
	}
	p := page{Header: r.header(), Summary: slices.Concat(r.summary(), r.Unchecked), Total: r.totalCells(), Parts: sketchParts}
	for _, i := range r.Items {
		p.Rows = append(p.Rows, i.pageRow())
	}
	t, err := template.New("page").Funcs(template.FuncMap{"line": cli.Line}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := t.Execute(&text, p); err != nil {
		return err
	}
	return os.WriteFile(string(f), text.Bytes(), 0o666)
}

// diffLines leaves out the heading.
func (r *report) diffLines() []string {
	_, hunks, _ := strings.Cut(r.diff, "@@\n")
	return slices.Collect(strings.Lines(hunks))
}

func (i *item) pageRow() pageRow {
	row := pageRow{Cells: i.cells()}
	if i.report == nil {
		return row
	}
	const layout = "Jan 2 15:04 MST"
	row.Sketch, row.Split, row.End, row.Notes = i.sketch, i.Split.Format(layout), i.End.Format(layout), slices.Concat(i.Notes, i.Load)
	row.Changes = []pageChange{{i.verdict(), i.diffLines()}}
	if i.WithLabel != nil {
		row.Changes = append(row.Changes, pageChange{"With the label: " + i.WithLabel.gain() + ".", i.WithLabel.diffLines()})
	}
	if i.Lowered != nil {
		row.Changes = append(row.Changes, pageChange{Verdict: "Beyond that, " + i.note() + "."})
	}
	return row
}
