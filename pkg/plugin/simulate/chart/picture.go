package chart

import (
	"bytes"
	"image/color"
	"math"
	"os"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
)

// Lengths are in points.
const (
	leastWidth, runWidth        = 760, 430
	metricHeight, replicaHeight = 205, 135
	headHeight, padding         = 38, 14
	titleHeight, legendHeight   = 20, 20
	axisWidth                   = 32
	dotsPerInch                 = 144
	pictureParts                = 1440
)

var (
	demandInk  = color.NRGBA{0x22, 0x27, 0x2e, 0xff}
	demandLine = draw.LineStyle{Color: demandInk, Width: 0.8}
	supplyLine = draw.LineStyle{Color: color.NRGBA{0x32, 0x6c, 0xe5, 0xff}, Width: 1}
	supplyFill = color.NRGBA{0xdd, 0xe8, 0xfc, 0xff}
	excessFill = color.NRGBA{0xf0, 0x4e, 0x45, 0xff}
	faintInk   = color.NRGBA{0x57, 0x60, 0x6a, 0xff}
	gridInk    = color.NRGBA{0x00, 0x00, 0x00, 0x18}

	timeSteps = []time.Duration{
		time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute, 10 * time.Minute, 15 * time.Minute, 30 * time.Minute,
		time.Hour, 2 * time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 14 * day, 28 * day,
	}
	canvases = map[string]func(w, h vg.Length) vg.CanvasWriterTo{
		".png": func(w, h vg.Length) vg.CanvasWriterTo {
			return vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(w, h), vgimg.UseDPI(dotsPerInch))}
		},
		".svg": func(w, h vg.Length) vg.CanvasWriterTo { return vgsvg.New(w, h) },
	}
)

// save draws the runs side by side, on the same scales.
func save(runs []Run, path string) error {
	all := panelsOf(runs, pictureParts)
	metrics := len(slices.MaxFunc(all, func(a, b []*panel) int { return len(a) - len(b) })) - 1
	width := vg.Length(max(leastWidth, runWidth*len(runs)))
	height := vg.Length(headHeight + metrics*metricHeight + replicaHeight + legendHeight + 2*padding)
	canvas := canvasFor(path)(width, height)
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())

	drawLegend(draw.Crop(page, padding+axisWidth, 0, padding/2, padding/2+legendHeight-height))
	columns := draw.Tiles{Rows: 1, Cols: len(runs), PadTop: padding, PadBottom: padding + legendHeight, PadLeft: padding, PadRight: padding, PadX: padding}
	for i, run := range runs {
		column := columns.At(page, i, 0)
		column.FillText(textStyle(14, demandInk), vg.Point{X: column.Min.X + axisWidth, Y: column.Max.Y - 13}, cli.Line(run.Title))
		column.FillText(textStyle(10.5, faintInk), vg.Point{X: column.Min.X + axisWidth, Y: column.Max.Y - 29}, cli.Line(run.Subtitle))
		for j, p := range all[i] {
			area := column
			area.Max.Y -= vg.Length(headHeight + j*metricHeight)
			if p.demand != nil {
				area.Min.Y = area.Max.Y - metricHeight
			} else {
				area.Max.Y = area.Min.Y + replicaHeight
			}
			p.draw(area, run.Load)
		}
	}

	var data bytes.Buffer
	if _, err := canvas.WriteTo(&data); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o666)
}

func textStyle(size vg.Length, ink color.Color) draw.TextStyle {
	return draw.TextStyle{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// drawLegend puts the entries in one row.
func drawLegend(area draw.Canvas) {
	for _, entry := range []struct {
		name   string
		symbol plot.Thumbnailer
	}{
		{"demand", &plotter.Line{LineStyle: demandLine}},
		{"capacity at target", &plotter.Line{LineStyle: supplyLine}},
		{"over target", &plotter.Polygon{Color: excessFill}},
	} {
		legend := plot.NewLegend()
		legend.Left, legend.TextStyle, legend.ThumbnailWidth = true, textStyle(10.5, faintInk), 16
		legend.Add(" "+entry.name, entry.symbol)
		legend.Draw(area)
		area.Min.X += legend.Rectangle(area).Size().X + padding
	}
}

func (p *panel) draw(area draw.Canvas, l *load.Load) {
	area.FillText(textStyle(10.5, demandInk), vg.Point{X: area.Min.X + axisWidth, Y: area.Max.Y - titleHeight + 3}, p.title)
	area.Max.Y -= titleHeight
	chart := p.plot(l)
	// The time axes line up, however wide the values are.
	area.Min.X += axisWidth - (chart.DataCanvas(area).Min.X - area.Min.X)
	chart.Draw(area)
}

// excess returns the area in which the demand is above the capacity.
func (p *panel) excess(l *load.Load) *plotter.Polygon {
	area := &plotter.Polygon{Color: excessFill}
	for i, demand := range p.demand {
		supply := p.supply[i]
		if demand > supply {
			from, to := secondsAt(i, l), secondsAt(i+1, l)
			area.XYs = append(area.XYs, plotter.XYs{{X: from, Y: supply}, {X: to, Y: supply}, {X: to, Y: demand}, {X: from, Y: demand}})
		}
	}
	return area
}

func (p *panel) plot(l *load.Load) *plot.Plot {
	chart := plot.New()
	chart.BackgroundColor = nil
	supply := steps(p.supply, l)
	supply.LineStyle, supply.FillColor = supplyLine, supplyFill
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = gridInk, gridInk
	chart.Add(supply, grid, p.excess(l))
	for _, line := range withoutGaps(p.demand, l) {
		chart.Add(line)
	}

	for _, axis := range []*plot.Axis{&chart.X, &chart.Y} {
		axis.Color, axis.Tick.Color, axis.Tick.Length, axis.Padding = gridInk, gridInk, 3, 0
		style := textStyle(9.5, faintInk)
		axis.Tick.Label.Font, axis.Tick.Label.Color = style.Font, style.Color
	}
	chart.X.Min, chart.X.Max, chart.X.Tick.Marker = 0, l.Length().Seconds(), ticksOf(l)
	var ticks plot.ConstantTicks
	step, count := p.scale(8)
	for i := range count + 1 {
		ticks = append(ticks, plot.Tick{Value: step * float64(i), Label: p.label(step * float64(i))})
	}
	chart.Y.Min, chart.Y.Max, chart.Y.Tick.Marker = 0, step*float64(count), ticks
	return chart
}

// steps returns a line that holds each value for its part of the load, and is at zero where there is none.
func steps(values []float64, l *load.Load) *plotter.Line {
	line := &plotter.Line{StepStyle: plotter.PostStep, LineStyle: demandLine}
	for i, value := range values {
		if math.IsNaN(value) {
			value = 0
		}
		if i == 0 || value != line.XYs[len(line.XYs)-1].Y {
			line.XYs = append(line.XYs, plotter.XY{X: secondsAt(i, l), Y: value})
		}
	}
	if n := len(line.XYs); n > 0 {
		line.XYs = append(line.XYs, plotter.XY{X: secondsAt(len(values), l), Y: line.XYs[n-1].Y})
	}
	return line
}

func secondsAt(part int, l *load.Load) float64 {
	return l.Length().Seconds() * (float64(part) / pictureParts)
}

// withoutGaps returns a line for each stretch in which a metric has values.
func withoutGaps(values []float64, l *load.Load) (lines []*plotter.Line) {
	for from := 0; from < len(values); {
		length := slices.IndexFunc(values[from:], math.IsNaN)
		if length < 0 {
			length = len(values) - from
		}
		if length > 0 {
			line := steps(values[from:from+length], l)
			for i := range line.XYs {
				line.XYs[i].X += secondsAt(from, l)
			}
			lines = append(lines, line)
		}
		from += length + 1
	}
	return lines
}

// ticksOf puts a few ticks at round times, in the zone of the load.
func ticksOf(l *load.Load) (ticks plot.ConstantTicks) {
	const most = 6
	step := l.Length() / most
	if i := slices.IndexFunc(timeSteps, func(d time.Duration) bool { return d >= step }); i >= 0 {
		step = timeSteps[i]
	}
	_, zone := l.Start.Zone()
	local := l.Start.Add(time.Duration(zone) * time.Second)
	unit := min(step, day)
	pastRound := local.Sub(local.Truncate(unit))
	first := (unit - pastRound) % unit
	for at := first; at <= l.Length(); at += step {
		ticks = append(ticks, plot.Tick{Value: at.Seconds(), Label: timeLabel(l, at, step)})
	}
	return ticks
}
