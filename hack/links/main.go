// Command links fails if one of the named files links to a file or a heading that does not exist. Run it in the checkout's root.
// It follows the links of a Markdown page, and in any other file the paths of the manual's pages. It fetches no URL.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/russross/blackfriday/v2"
)

var (
	pageOfManual = regexp.MustCompile(`\bdocs/[a-z-]+\.md(#[a-z-]+)?`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func main() {
	log.SetFlags(0)
	failed := false
	for _, file := range os.Args[1:] {
		for _, err := range brokenLinks(file) {
			log.Printf("%s: %v", file, err)
			failed = true
		}
	}
	if failed {
		os.Exit(1)
	}
}

func brokenLinks(file string) (errs []error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return []error{err}
	}
	links, dir := pageOfManual.FindAllString(string(text), -1), "."
	if filepath.Ext(file) == ".md" {
		links, _ = parse(text)
		dir = filepath.Dir(file)
	}
	for _, link := range links {
		if strings.HasPrefix(link, "#") {
			link = filepath.Base(file) + link
		}
		if err := follow(dir, link); err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

func follow(dir, link string) error {
	if strings.Contains(link, "://") {
		return nil
	}
	path, anchor, hasAnchor := strings.Cut(link, "#")
	if !hasAnchor {
		_, err := os.Stat(filepath.Join(dir, path))
		return err
	}
	text, err := os.ReadFile(filepath.Join(dir, path))
	if err != nil {
		return err
	}
	if _, anchors := parse(text); !slices.Contains(anchors, anchor) {
		return fmt.Errorf("%s has no heading #%s", path, anchor)
	}
	return nil
}

// parse returns a page's links, and the anchors that GitHub gives its headings.
func parse(page []byte) (links, anchors []string) {
	root := blackfriday.New(blackfriday.WithExtensions(blackfriday.CommonExtensions)).Parse(page)
	root.Walk(func(node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		switch {
		case entering && (node.Type == blackfriday.Link || node.Type == blackfriday.Image):
			links = append(links, string(node.Destination))
		case entering && node.Type == blackfriday.Heading:
			anchors = append(anchors, anchorOf(node))
		}
		return blackfriday.GoToNext
	})
	return links, anchors
}

func anchorOf(heading *blackfriday.Node) string {
	var title []byte
	for part := heading.FirstChild; part != nil; part = part.Next {
		title = append(title, part.Literal...)
	}
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(title)), ""), " ", "-")
}
