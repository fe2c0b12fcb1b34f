package load

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Measure is the metric that a column is read for.
type Measure struct {
	Metric string
	// Resource is set for what a container can request, and Bytes for whatever counts bytes.
	Resource, Bytes bool
	// Value is set for a metric that is no total, such as a latency.
	Value bool
}

// Cores reports whether the metric is CPU.
func (m Measure) Cores() bool { return m.Resource && m.Metric == "cpu" }

// dimension is what a unit measures.
type dimension int

const (
	anything dimension = iota
	cores
	byteCount
	share
	other
)

// unit is one that a column's name can give.
type unit struct {
	name      string
	dimension dimension
	// suffix is the same as the suffix of a quantity.
	suffix string
	// words spell it. One in brackets counts only in brackets, since a name may well have such a letter in it.
	words []string
}

var units = []unit{
	{"cores", cores, "", strings.Fields("core cores vcpu vcpus")},
	{"millicores", cores, "m", strings.Fields("millicore millicores millicpu millicpus mcpu mcore mcores milli millis (m)")},
	{"microcores", cores, "u", strings.Fields("microcore microcores micro (u)")},
	{"nanocores", cores, "n", strings.Fields("nanocore nanocores nano (n)")},
	{"bytes", byteCount, "", strings.Fields("byte bytes (b)")},
	{"kB", byteCount, "k", strings.Fields("kb kbytes kilobytes")},
	{"MB", byteCount, "M", strings.Fields("mb mbytes megabytes (m)")},
	{"GB", byteCount, "G", strings.Fields("gb gbytes gigabytes (g)")},
	{"TB", byteCount, "T", strings.Fields("tb terabytes")},
	{"KiB", byteCount, "Ki", strings.Fields("ki kib kibibytes")},
	{"MiB", byteCount, "Mi", strings.Fields("mi mib mebibytes")},
	{"GiB", byteCount, "Gi", strings.Fields("gi gib gibibytes")},
	{"TiB", byteCount, "Ti", strings.Fields("tib tebibytes")},
	{"thousands", anything, "k", strings.Fields("thousand thousands x1000 (k)")},
	{"millions", anything, "M", strings.Fields("million millions")},
	{"percent", share, "", strings.Fields("% percent percentage pct utilization utilisation util")},
	{"a ratio", share, "", strings.Fields("ratio fraction")},
	{"hertz", other, "", strings.Fields("hz mhz ghz")},
	{"CPU time", other, "", strings.Fields("ticks jiffies ms ns milliseconds nanoseconds (s) (seconds)")},
	{"shares", other, "", strings.Fields("shares")},
	{"pages", other, "", strings.Fields("pages")},
}

var (
	labelSet  = regexp.MustCompile(`\{.*\}`)
	camelHump = regexp.MustCompile(`([a-z]{2}|CPU)([A-Z][A-Za-z])`)
	bracketed = regexp.MustCompile(`\s*[(\[]\s*([^()\[\]]*?)\s*[)\]]$`)
	// perPod matches the words of a name. A plain average may well be one over time.
	perPod  = regexp.MustCompile(`\b(per|each) ?(pod|replica|instance|container)\b|\b(avg|average|mean)\b.*\b(pod|replica)s?\b|\b(pod|replica)s?\b.*\b(avg|average|mean)\b|^avg (by|rate|irate) `)
	counter = regexp.MustCompile(`^[\w:]+_total$`)
)

// wordsOf returns the words of a name in lower case, without any Prometheus labels. A percent sign is a word.
func wordsOf(name string) []string {
	name = labelSet.ReplaceAllString(name, " ")
	name = camelHump.ReplaceAllString(name, "$1 $2")
	name = strings.ReplaceAll(strings.ToLower(name), "%", " % ")
	return strings.FieldsFunc(name, func(r rune) bool { return r != '%' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// unitWords returns the words that may be a unit, the likeliest first.
func unitWords(name string) (likely []string) {
	words := wordsOf(name)
	if slices.Contains(words, "%") {
		return []string{"%"}
	}
	if parts := bracketed.FindStringSubmatch(name); parts != nil {
		likely = append(likely, "("+strings.ToLower(parts[1])+")")
	}
	if len(words) == 2 && words[0] == "cpu" {
		likely = append(likely, "("+words[1]+")")
	}
	for i, word := range slices.Backward(words) {
		// In "16 GB nodes" the unit is not that of the values. In "nano cores" the prefix decides.
		afterNumber := i > 0 && strings.Trim(words[i-1], digits) == ""
		afterPrefix := i > 0 && slices.Contains([]string{"milli", "micro", "nano"}, words[i-1])
		if !afterNumber && !afterPrefix {
			likely = append(likely, word)
		}
	}
	return likely
}

func (m Measure) takes(u unit) bool {
	return u.dimension == anything || u.dimension == cores && m.Cores() || u.dimension == byteCount && m.Bytes
}

// unitFor returns the unit that the column's name gives, if any. Most metrics have a unit of their own, so only
// for a resource is it an error if that unit does not fit.
func (c *Column) unitFor(m Measure) (unit, error) {
	if strings.EqualFold(c.bareName(), m.Metric) {
		return unit{}, nil
	}
	if words := wordsOf(c.Name); !m.Value && !slices.Contains(words, "sum") && perPod.MatchString(strings.Join(words, " ")) {
		return unit{}, errors.New("by its name it is an average for each pod, but a load is the total of all pods; export the sum, or rename the column if it is that")
	}
	for _, word := range unitWords(c.Name) {
		spelled := slices.DeleteFunc(slices.Clone(units), func(u unit) bool { return !slices.Contains(u.words, word) })
		if i := slices.IndexFunc(spelled, m.takes); i >= 0 {
			return spelled[i], nil
		}
		switch {
		case len(spelled) == 0 || !m.Resource:
		case spelled[0].dimension == share:
			return unit{}, fmt.Errorf("by its name it %w", errPercentage)
		default:
			return unit{}, fmt.Errorf("by its name it is in %s, which is no unit of %s; give CPU in cores and memory in bytes, and name the column after its metric", spelled[0].name, m.Metric)
		}
	}
	return unit{}, nil
}

// bareName is the name without any Prometheus labels.
func (c *Column) bareName() string { return strings.TrimSpace(labelSet.ReplaceAllString(c.Name, "")) }

// isCounter goes by Prometheus' rule that the name of a counter ends in _total, and that rate() drops it.
// In a file that someone may have typed, cpu_total may as well be the total of all pods, so the values must agree.
func (c *Column) isCounter(m Measure, values []Value) bool {
	name := c.bareName()
	if !counter.MatchString(name) || strings.EqualFold(name, m.Metric) {
		return false
	}
	return c.fromPrometheus || strings.HasSuffix(name, "_seconds_total") || Climbs(values, 3)
}

// Climbs reports whether the values rise at least that often, and fall no more often than a counter is reset.
func Climbs(values []Value, least int) bool {
	const risesPerReset = 20
	rises, falls := 0, 0
	last := Value{Failed: true}
	for _, value := range values {
		switch {
		case value.Failed:
			continue
		case last.Failed:
		case value.Milli > last.Milli:
			rises++
		case value.Milli < last.Milli:
			falls++
		}
		last = value
	}
	return rises >= least && rises >= risesPerReset*falls
}
