package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/robfig/cron/v3"
	"go.yaml.in/yaml/v3"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/internal/yamllist"
)

// The limits on a list of schedules.
const (
	MaxBytes      = 16 << 10
	MaxEntries    = 50
	MaxNameLength = 63
	MaxFor        = 366 * 24 * time.Hour
)

// written is an entry as the user wrote it. Every value is text, so that YAML guesses no type.
type written struct {
	Name        string           `yaml:"name"`
	Cron        string           `yaml:"cron"`
	From        string           `yaml:"from"`
	For         string           `yaml:"for"`
	MinReplicas string           `yaml:"minReplicas"`
	MaxReplicas string           `yaml:"maxReplicas"`
	Unknown     yamllist.Unknown `yaml:",inline"`
}

// Parse reads a YAML or JSON list of entries. An error may quote the text, so clean it before you print it.
func Parse(text string) ([]Entry, error) {
	items, err := yamllist.Items(text, MaxBytes, MaxEntries, "cron")
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for i, item := range items {
		e, err := parseEntry(item)
		if err == nil && slices.ContainsFunc(entries, func(earlier Entry) bool { return earlier.Name == e.Name }) {
			err = fmt.Errorf("an earlier entry has the name %q too", e.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

const fields = "name, cron, from, for, minReplicas and maxReplicas"

// maxNodes limits the keys and values of an entry.
const maxNodes = 64

func parseEntry(item *yaml.Node) (Entry, error) {
	if yamllist.Exceeds(item, maxNodes) {
		return Entry{}, fmt.Errorf("it has far more than the fields %s", fields)
	}
	var w written
	if err := item.Decode(&w); err != nil {
		return Entry{}, fmt.Errorf("it must have plain values for some of %s: %w", fields, err)
	}
	if err := w.Unknown.Err(fields); err != nil {
		return Entry{}, err
	}
	e := Entry{Name: strings.TrimSpace(w.Name)}
	if e.Name == "" || e.Name != plaintext.Clean(e.Name, MaxNameLength) {
		return e, fmt.Errorf("it needs a name of up to %d printable characters", MaxNameLength)
	}
	err := cmp.Or(e.setStart(strings.TrimSpace(w.Cron), strings.TrimSpace(w.From)), e.setLength(w.For), e.setBounds(&w))
	return e, err
}

func (e *Entry) setStart(cronText, from string) (err error) {
	switch {
	case (cronText == "") == (from == ""):
		return errors.New("it needs either cron or from")
	case cronText != "":
		e.cron, err = parseCron(cronText)
		return err
	}
	e.From, err = ParseTime(from)
	if err != nil || e.From.IsZero() {
		return fmt.Errorf("from must be an RFC 3339 time with a zone, such as 2030-01-31T18:00:00Z, not %.40q", from)
	}
	return nil
}

func parseCron(text string) (*cron.SpecSchedule, error) {
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("a cron takes its zone from the annotation kube-hpa.io/time-zone, not from TZ=")
	}
	parsed, err := cron.ParseStandard(strings.ToLower(text))
	if err != nil {
		return nil, fmt.Errorf("cron %.40q is not minute, hour, day, month and weekday (0 to 6): %w", text, err)
	}
	schedule, byClock := parsed.(*cron.SpecSchedule)
	if !byClock {
		return nil, errors.New(`@every does not say when it starts; write a cron such as "0 */2 * * *"`)
	}
	schedule.Location = time.UTC
	// The library looks five years ahead, which reaches any date, and minute by minute if a field is empty.
	if schedule.Minute == 0 || schedule.Hour == 0 || schedule.Next(time.Unix(0, 0)).IsZero() {
		return nil, fmt.Errorf("cron %.40q never starts", text)
	}
	return schedule, nil
}

func (e *Entry) setLength(text string) error {
	compact := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	length, err := time.ParseDuration(compact)
	if days, errDays := model.ParseDuration(compact); errDays == nil {
		length, err = time.Duration(days), nil
	}
	if err != nil || length < time.Second || length > MaxFor {
		return fmt.Errorf("for must be a duration from 1s to 366d, such as 90m, 11h or 3d, not %.40q", text)
	}
	e.For = length
	return nil
}

func (e *Entry) setBounds(w *written) error {
	var errMin, errMax error
	e.Min, errMin = parseCount("minReplicas", w.MinReplicas, 0)
	e.Max, errMax = parseCount("maxReplicas", w.MaxReplicas, 1)
	switch {
	case errMin != nil || errMax != nil:
		return cmp.Or(errMin, errMax)
	case e.Min == nil && e.Max == nil:
		return errors.New("it needs minReplicas, maxReplicas or both")
	case e.Min != nil && e.Max != nil && *e.Min > *e.Max:
		return fmt.Errorf("minReplicas of %d is above its maxReplicas of %d", *e.Min, *e.Max)
	default:
		return nil
	}
}

// parseCount returns nil for no text.
func parseCount(field, text string, lowest int64) (*int32, error) {
	if text == "" {
		return nil, nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil || n < lowest {
		return nil, fmt.Errorf("%s must be a whole number of %d or more, not %.40q", field, lowest, text)
	}
	return new(int32(n)), nil
}
