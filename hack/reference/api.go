package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"strings"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
)

const reasonsFile = "staging/src/github.com/kube-hpa/api/autoscaling/v2/types_decision.go"

func annotationRows() [][]string {
	rows := [][]string{{"Annotation", "Meaning", "Must be", "Gate"}}
	for _, a := range annotations.All {
		rows = append(rows, []string{code(strings.TrimPrefix(a.Key, annotations.Prefix)), a.Meaning, a.MustBe(), code(a.Gate)})
	}
	return rows
}

// reasonRows returns the constants of one type of the API, whose comments read "X means that ...".
func reasonRows(typeName string) [][]string {
	file, err := parser.ParseFile(token.NewFileSet(), reasonsFile, nil, parser.ParseComments)
	if err != nil {
		log.Fatal(err)
	}
	rows := [][]string{{"Reason", "Means that"}}
	for node := range ast.Preorder(file) {
		constant, isValue := node.(*ast.ValueSpec)
		if !isValue || types.ExprString(constant.Type) != typeName {
			continue
		}
		comment := strings.Join(strings.Fields(constant.Doc.Text()), " ")
		_, meaning, found := strings.Cut(comment, " means that ")
		if !found {
			log.Fatalf("the comment on %s does not say what it means", constant.Names[0])
		}
		value := strings.Trim(types.ExprString(constant.Values[0]), `"`)
		rows = append(rows, []string{code(value), strings.TrimSuffix(meaning, ".")})
	}
	return rows
}
