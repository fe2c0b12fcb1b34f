// Command reference prints docs/reference.md, with each generated table made anew from the code. Run it in the checkout's root.
package main

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
)

// tables has the rows of each table, its header first, by the name in its mark.
var tables = map[string]func() [][]string{
	"annotations":      annotationRows,
	"reasons":          func() [][]string { return reasonRows("DecisionReason") },
	"metric reasons":   func() [][]string { return reasonRows("MetricReason") },
	"findings":         findingRows,
	"plugin flags":     pluginFlagRows,
	"controller flags": controllerFlagRows,
}

var marked = regexp.MustCompile(`(?s)<!-- generated: ([a-z ]+) -->.*?<!-- end -->`)

func main() {
	page, err := os.ReadFile("docs/reference.md")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(marked.ReplaceAllStringFunc(string(page), func(old string) string {
		name := marked.FindStringSubmatch(old)[1]
		if tables[name] == nil {
			log.Fatalf("there is no table %q", name)
		}
		return fmt.Sprintf("<!-- generated: %s -->\n%s<!-- end -->", name, markdown(tables[name]()))
	}))
}

func markdown(rows [][]string) string {
	var text strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
		if i == 0 {
			fmt.Fprintf(&text, "%s|\n", strings.Repeat("| --- ", len(row)))
		}
	}
	return text.String()
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
