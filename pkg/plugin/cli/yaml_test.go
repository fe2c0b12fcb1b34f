package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestYAMLInPiecesIsTheLibrarysYAML(t *testing.T) {
	type entry struct {
		Count int      `json:"count"`
		Text  string   `json:"text"`
		Words []string `json:"words"`
	}
	type group struct {
		Entries []entry `json:"entries"`
		Name    string  `json:"name"`
	}
	var large group
	for i := range 2000 {
		large.Entries = append(large.Entries, entry{i, "two\nlines: - #", []string{"no", "1"}})
	}
	value := struct {
		Groups []group   `json:"groups"`
		Nested [][]entry `json:"nested"`
		One    group     `json:"one"`
	}{[]group{large, {Name: "small"}, large}, [][]entry{large.Entries}, large}

	want, err := yaml.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := printYAML(&got, value); err != nil {
		t.Fatal(err)
	}
	if got.String() != string(want) {
		t.Errorf("%.2000s", cmp.Diff(string(want), got.String()))
	}
}
