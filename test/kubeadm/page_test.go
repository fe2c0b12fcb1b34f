//go:build kubeadm

package kubeadm

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// page holds the sh blocks of a page under docs/, under their headings.
type page map[string][]*block

type block struct {
	script string
	used   bool
}

// headingOrBlock captures a heading's text, or a block's indentation and lines.
var headingOrBlock = regexp.MustCompile("(?m)^#+ (.+)$|^( *)```sh\n((?s:.*?))^ *```$")

func readPage(t *testing.T, name string) page {
	text, err := os.ReadFile("../../docs/" + name)
	clustertest.Must(t, err)
	p, heading := page{}, ""
	for _, match := range headingOrBlock.FindAllStringSubmatch(string(text), -1) {
		if match[1] != "" {
			heading = match[1]
			continue
		}
		script := regexp.MustCompile("(?m)^"+match[2]).ReplaceAllString(match[3], "")
		p[heading] = append(p[heading], &block{script: script})
	}
	return p
}

// script returns one of the blocks under a heading.
func (p page) script(t *testing.T, heading string, index int) string {
	t.Helper()
	if index >= len(p[heading]) {
		t.Fatalf("the page has %d sh blocks under %q, want at least %d", len(p[heading]), heading, index+1)
	}
	b := p[heading][index]
	b.used = true
	return b.script
}

// forComponent makes the edit that a block's first line asks of the reader.
func forComponent(t *testing.T, component, script string) string {
	t.Helper()
	first, rest, _ := strings.Cut(script, "\n")
	if !strings.HasPrefix(first, "component=") || !strings.Contains(first, component) {
		t.Fatalf("%q does not offer component=%s", first, component)
	}
	return "component=" + component + "\n" + rest
}

// unused returns the headings that have a block that nobody asked for.
func (p page) unused() []string {
	var headings []string
	for heading, blocks := range p {
		for _, b := range blocks {
			if !b.used {
				headings = append(headings, heading)
			}
		}
	}
	return headings
}
