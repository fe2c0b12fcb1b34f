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
	"go.yaml.in/yaml/v3"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/internal/yamllist"
)

// The limits on a list of schedules.
const (
	MaxBytes      = 16 << 10
	MaxEntries    = 50
	MaxNameLength = 63
	MaxExceptions = 100
	MaxFor        = 366 * day
)

// written is an entry as the user wrote it. Every value is text, so that YAML guesses no type.
type written struct {
	Name        string           `yaml:"name"`
	Cron        string           `yaml:"cron"`
	From        string           `yaml:"from"`
	For         string           `yaml:"for"`
	Until       string           `yaml:"until"`
	Except      []string         `yaml:"except"`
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

const fields = "name, cron, from, for, until, except, minReplicas and maxReplicas"

// maxNodes limits the keys and values of an entry.
const maxNodes = 64 + MaxExceptions

func parseEntry(item *yaml.Node) (Entry, error) {
	if yamllist.Exceeds(item, maxNodes) {
		return Entry{}, fmt.Errorf("it has far more than the fields %s, or over %d dates", fields, MaxExceptions)
	}
	var w written
	if err := item.Decode(&w); err != nil {
		return Entry{}, fmt.Errorf("it must have plain values for some of %s, with the dates of except in brackets: %w", fields, err)
	}
	if err := w.Unknown.Err(fields); err != nil {
		return Entry{}, err
	}
	e := Entry{Name: strings.TrimSpace(w.Name)}
	if e.Name == "" || e.Name != plaintext.Clean(e.Name, MaxNameLength) {
		return e, fmt.Errorf("it needs a name of up to %d printable characters", MaxNameLength)
	}
	err := cmp.Or(e.setStart(strings.TrimSpace(w.Cron), strings.TrimSpace(w.From)), e.setExceptions(w.Except),
		e.setEnd(strings.TrimSpace(w.For), strings.TrimSpace(w.Until)), e.setBounds(&w))
	return e, err
}

func (e *Entry) setStart(cronText, from string) (err error) {
	switch {
	case (cronText == "") == (from == ""):
		return errors.New("it needs either cron or from")
	case cronText != "":
		e.cron, err = parseCron("cron", cronText)
		return err
	}
	e.From, err = ParseTime(from)
	if err != nil || e.From.IsZero() {
		return fmt.Errorf("from must be an RFC 3339 time with a zone, such as 2030-01-31T18:00:00Z, not %.40q", from)
	}
	return nil
}

func (e *Entry) setExceptions(dates []string) error {
	switch {
	case len(dates) > MaxExceptions:
		return fmt.Errorf("except has %d dates, and the limit is %d", len(dates), MaxExceptions)
	case len(dates) > 0 && e.cron == nil:
		return errors.New("except needs a cron")
	}
	for _, text := range dates {
		date, err := time.Parse(time.DateOnly, strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("except must list dates such as 2030-12-25, not %.40q", text)
		}
		e.cron.except = append(e.cron.except, date)
	}
	return nil
}

func (e *Entry) setEnd(length, until string) (err error) {
	switch {
	case (length == "") == (until == ""):
		return errors.New("it needs either for or until")
	case length != "":
		return e.setLength(length)
	}
	e.For = MaxFor
	e.until, err = parseCron("until", until)
	return err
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
	e.Min, errMin = parseCount("minReplicas", w.MinReplicas)
	e.Max, errMax = parseCount("maxReplicas", w.MaxReplicas)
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
func parseCount(field, text string) (*int32, error) {
	if text == "" {
		return nil, nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil || n < 0 {
		return nil, fmt.Errorf("%s must be a whole number of 0 or more, not %.40q", field, text)
	}
	return new(int32(n)), nil
}
