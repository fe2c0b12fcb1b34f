package cli

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/kubectl/describe"
)

const lineLimit = 2048

// Line makes text from a cluster or a file safe to print.
func Line(text string) string { return plaintext.Clean(text, lineLimit) }

// Table aligns rows of cells, which it makes safe to print.
func Table(indent string, rows ...[]string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 8, 2, ' ', 0)
	for _, cells := range rows {
		separator := indent
		for _, cell := range cells {
			_, _ = fmt.Fprint(table, separator, Line(cell))
			separator = "\t"
		}
		_, _ = fmt.Fprintln(table)
	}
	_ = table.Flush()
	return text.String()
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command returns a command line in which a POSIX shell reads each word as it is.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Line(word)
		if !plainWord.MatchString(quoted[i]) {
			quoted[i] = "'" + strings.ReplaceAll(quoted[i], "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Count returns a number with its noun.
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%s %ss", humanize.Comma(int64(n)), noun)
}

// Duration returns 5m for five minutes, and 1h2m3s where that is needed.
func Duration(d time.Duration) string {
	text := d.String()
	if d != 0 && d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d != 0 && d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Figures shows quantities as Figure does.
var Figures = describe.Figures(func(q *resource.Quantity) string {
	clamped := exact.Clamp(*q)
	return Figure(clamped.AsApproximateFloat64(), q.Format == resource.BinarySI)
})

// Figure returns a value for people: 4.67, 0.025, 12,000 or, for bytes, 1.5Gi.
func Figure(value float64, bytes bool) string {
	unit := ""
	for _, larger := range []string{"Ki", "Mi", "Gi", "Ti", "Pi", "Ei"} {
		if bytes && math.Abs(value) >= 1024 {
			value, unit = value/1024, larger
		}
	}
	scale := 100.0
	switch size := math.Abs(value); {
	case size >= 1e15:
		return fmt.Sprintf("%.3g%s", value, unit)
	case size >= 1000:
		scale = 1
	case size < 1:
		scale = 1000
	}
	return humanize.Commaf(math.Round(value*scale)/scale) + unit
}
