package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

const helmManifests = "MANIFEST:"

var (
	// helmTalk matches the first line of what helm install --dry-run prints before or after the manifests of a release.
	helmTalk = regexp.MustCompile(`^(NOTES:\s*$|NAME: |Release "|Pulled: )`)
	// kindLine looks only at the start of a line, which in minified JSON may be the whole file.
	kindLine = regexp.MustCompile(`^["']?kind["']? *:`)
)

// withoutHelmNotes blanks the lines around each release's manifests in the output of helm install --dry-run.
func withoutHelmNotes(text []byte) []byte {
	before, _, found := bytes.Cut(text, []byte("\n"+helmManifests))
	if !found {
		return text
	}
	// Helm's logs may come first, and so may other manifests.
	preamble, _, _ := bytes.Cut(before, []byte("NAME: "))
	talking := !slices.ContainsFunc(bytes.Split(preamble, []byte("\n")), kindLine.Match)
	var kept []byte
	for line := range bytes.Lines(text) {
		switch {
		case string(bytes.TrimRight(line, " \t\n")) == helmManifests:
			talking = false
			kept = append(kept, "---\n"...)
		case talking || helmTalk.Match(line):
			talking = true
			kept = append(kept, '\n')
		default:
			kept = append(kept, line...)
		}
	}
	return kept
}

// withoutLargeList makes the items of a JSON List that is past the limit documents of their own, as jq '.items[]' would.
func withoutLargeList(text []byte) []byte {
	var list struct {
		Kind  string
		Items []json.RawMessage
	}
	if len(text) <= MaxDocumentBytes || json.Unmarshal(text, &list) != nil || list.Kind != "List" {
		return text
	}
	items := make([]byte, 0, len(text))
	for _, item := range list.Items {
		items = append(items, item...)
		items = append(items, '\n')
	}
	return items
}

// refuseLostObjects finds objects in braces that follow one another without being JSON. The decoder then takes them
// for one YAML document, and stops after the first.
func refuseLostObjects(text []byte, documents int) error {
	objects := bytes.Count(text, []byte("}\n{")) + 1
	if objects > 1 && objects > documents && !json.Valid(text) {
		return errors.New("it has objects one after another that are not plain JSON; remove any comment or NaN, or put a line with --- between them")
	}
	return nil
}

// refuseJoinedObjects finds two objects in one YAML document, of which the decoder would keep a mixture.
func refuseJoinedObjects(text []byte) error {
	number, hasKind := 0, false
	for line := range bytes.Lines(text) {
		number++
		switch {
		case bytes.HasPrefix(line, []byte("---")):
			hasKind = false
		case !kindLine.Match(line):
		case hasKind:
			return fmt.Errorf("line %d: the document has two objects; put a line with --- between them", number)
		default:
			hasKind = true
		}
	}
	return nil
}
