package calendar

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
)

// zoneName leaves out what only some machines would load, such as localtime, right/UTC or a path.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]{0,31}(/[A-Z][\w+-]{0,31}){0,2}$`)

// database is from hack/update-zones.sh. A machine may have none or an old one, and Go's own is as old as its release.
//
//go:embed zones.tar.gz
var database []byte

// zones has each zone that was loaded, by name, so that HPAs share its kilobytes.
var zones sync.Map

// Zone returns the time zone with that IANA name.
func Zone(name string) (zone *time.Location, found bool) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, true
	}
	if loaded, found := zones.Load(name); found {
		return loaded.(*time.Location), true
	}
	if name == "Local" || !zoneName.MatchString(name) {
		return nil, false
	}
	zone, err := load(name)
	if err != nil {
		return nil, false
	}
	zones.Store(name, zone)
	return zone, true
}

// rules is unpacked for the first HPA that names a zone.
var rules = sync.OnceValues(func() (map[string][]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(database))
	if err != nil {
		return nil, err
	}
	byName, files := map[string][]byte{}, tar.NewReader(unzipped)
	for file, err := files.Next(); err == nil; file, err = files.Next() {
		if byName[file.Name], err = io.ReadAll(files); err != nil {
			return nil, err
		}
	}
	return byName, nil
})

// load uses the database that ZONEINFO names, if that is set, and otherwise ours.
func load(name string) (*time.Location, error) {
	if os.Getenv("ZONEINFO") != "" {
		return time.LoadLocation(name)
	}
	byName, err := rules()
	if err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData(name, byName[name])
}

// ParseTime reads an RFC 3339 time, in either case. The RFC allows a space in place of the T, and date --rfc-3339 prints one.
func ParseTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(text), " ", "T", 1))
	return t.UTC(), err
}
