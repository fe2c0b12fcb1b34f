// Package yamllist reads an annotation that is a YAML or JSON list, at a bounded cost.
package yamllist

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Items returns the entries of a list within those limits. An error may quote the text, so clean it before you print it.
func Items(text string, maxBytes, maxEntries int, needsQuotes string) ([]*yaml.Node, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", maxBytes)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document yaml.Node
	err := decoder.Decode(&document)
	switch {
	case errors.Is(err, io.EOF):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("%w; check the brackets and the indentation, and put each %s in quotes", err, needsQuotes)
	case !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, errors.New("more text follows the list")
	}
	list := document.Content[0]
	if list.Kind != yaml.SequenceNode && list.ShortTag() != "!!null" {
		return nil, errors.New(`it is no list; start each entry with "- "`)
	}
	if len(list.Content) > maxEntries {
		return nil, fmt.Errorf("it has %d entries, and the limit is %d", len(list.Content), maxEntries)
	}
	return list.Content, nil
}

// Exceeds reports whether an entry has more keys and values than that. Ask before you decode it: the YAML library
// makes an error for each pair of equal keys, which takes gigabytes for a short text.
func Exceeds(item *yaml.Node, limit int) bool { return countNodes(item, limit) > limit }

// countNodes follows aliases, and stops once it is above the limit.
func countNodes(node *yaml.Node, limit int) int {
	children := node.Content
	if node.Alias != nil {
		children = []*yaml.Node{node.Alias}
	}
	count := 1
	for _, child := range children {
		if count > limit {
			break
		}
		count += countNodes(child, limit-count)
	}
	return count
}

// Unknown takes the fields that a struct lacks, with the tag ",inline".
type Unknown map[string]yaml.Node

// Err names the first of them, or is nil.
func (u Unknown) Err(known string) error {
	if len(u) == 0 {
		return nil
	}
	return fmt.Errorf("%.40q is none of the fields %s", slices.Min(slices.Collect(maps.Keys(u))), known)
}
