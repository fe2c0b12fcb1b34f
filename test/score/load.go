package main

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	startup = 2 * time.Minute
	step    = 15 * time.Second
)

// load is a file of cores over time. Only its second half is judged, since the first is for learning.
type load struct {
	// file is a plain copy for the plugin.
	file          string
	first, median float64
	// demand has a value for each step from begins, which is one startup before the second half.
	begins time.Time
	demand []float64
}

func readLoad(path string) (*load, error) {
	text, err := readPlain(path)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(records) < 3 || len(records[0]) != 2 {
		return nil, errors.Join(err, errors.New("a load needs a header, and rows of Unix seconds and cores"))
	}
	var times []int64
	var cores []float64
	for _, record := range records[1:] {
		at, errTime := strconv.ParseInt(record[0], 10, 64)
		value, errValue := strconv.ParseFloat(record[1], 64)
		if err := errors.Join(errTime, errValue); err != nil {
			return nil, err
		}
		times, cores = append(times, at), append(cores, value)
	}

	last := times[len(times)-1]
	l := &load{first: cores[0], median: slices.Sorted(slices.Values(cores))[len(cores)/2], begins: time.Unix((times[0]+last)/2, 0).Add(-startup)}
	for at := l.begins; at.Unix() < last; at = at.Add(step) {
		next, _ := slices.BinarySearch(times, at.Unix()+1)
		l.demand = append(l.demand, cores[max(next-1, 0)])
	}
	file, err := os.CreateTemp("", "load-*.csv")
	if err != nil {
		return nil, err
	}
	l.file = file.Name()
	_, err = file.Write(text)
	return l, errors.Join(err, file.Close())
}

func (l *load) close() { _ = os.Remove(l.file) }

func readPlain(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil || !strings.HasSuffix(path, ".gz") {
		return data, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}
