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

	var printed strings.Builder
	if err := new(Output("yaml")).Print(&printed, value, nil); err != nil {
		t.Fatal(err)
	}
	read := value
	read.Groups, read.Nested, read.One = nil, nil, group{}
	if err := yaml.UnmarshalStrict([]byte(printed.String()), &read); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(value, read); diff != "" {
		t.Errorf("%.2000s", diff)
	}
}
