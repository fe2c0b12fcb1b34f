package tune

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// sketchParts is about one for each half hour of a week. It keeps a page of hundreds of charts to a few megabytes.
const sketchParts = 336

// sketch is the most pods in each of some equal parts of the later half. It is all that a fleet keeps of an HPA's runs.
type sketch struct {
	// Top is the highest count.
	Top   int32
	Lines []line
}

type line struct {
	// Name is also its class in the page.
	Name string
	pods []int32
}

func (p *problem) sketchOf(a advice) *sketch {
	s := &sketch{Top: 1}
	add := func(name string, o outcome, pods func(row int, replicas int32) int32) {
		l, part := line{name, make([]int32, sketchParts)}, o.Load.Length()/sketchParts+1
		for span := range o.Spans() {
			for i := span.From / part; i <= (span.To-time.Nanosecond)/part; i++ {
				l.pods[i] = max(l.pods[i], pods(o.FirstRow+span.Row, span.Replicas))
			}
		}
		s.Top, s.Lines = max(s.Top, slices.Max(l.pods)), append(s.Lines, l)
	}
	replicas := func(_ int, replicas int32) int32 { return replicas }
	add("needed", a.before, func(row int, _ int32) int32 { return p.needs.serving[row] })
	add("today", a.before, replicas)
	if len(a.edits) > 0 {
		add("tuned", a.after, replicas)
	}
	if a.withLabel != nil {
		add("labelled", a.withLabel.after, replicas)
	}
	return s
}

// Path draws the line in SVG, with a unit for each part and each pod, and its ends outside the picture.
func (l line) Path(top int32) string {
	var path strings.Builder
	fmt.Fprintf(&path, "M-1 %d", top)
	for i, pods := range l.pods {
		if i == 0 || pods != l.pods[i-1] {
			fmt.Fprintf(&path, "H%dV%d", i-1+min(i, 1), top-pods)
		}
	}
	fmt.Fprintf(&path, "H%dV%d", sketchParts+1, top)
	return path.String()
}
