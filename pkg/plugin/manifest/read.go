// Package manifest reads HPAs and their workloads from files, as kubectl apply would be given them.
package manifest

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// Set is the objects of some files. Those without a namespace are in Namespace.
type Set struct {
	Namespace string
	HPAs      []*HPA
	Workloads []*Workload
	// Objects is the number of objects of any kind.
	Objects int

	limitRanges []*corev1.LimitRange
}

// Read adds the objects of a file, of standard input, or of the YAML and JSON files under a directory.
func (s *Set) Read(path string, stdin io.Reader) error {
	if info, err := os.Stat(path); path == cli.Stdin || err != nil || !info.IsDir() {
		return s.readFile(path, stdin)
	}
	return filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
			return err
		}
		return s.readFile(path, nil)
	})
}

func (s *Set) readFile(path string, stdin io.Reader) error {
	text, err := cli.ReadText(path, stdin)
	if err != nil {
		return err
	}
	file, documents := cli.FileName(path), utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(withoutHelmNotes(lineEnds.Replace(string(text))))))
	for number := 1; ; number++ {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = s.addDocument(document, file)
		}
		if err != nil {
			return fmt.Errorf("%s, document %d: %w", file, number, err)
		}
	}
}

// lineEnds makes each of YAML's line breaks the one by which documents are split.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// withoutHelmNotes cuts what helm install --dry-run prints before and after the manifests.
func withoutHelmNotes(text string) string {
	if _, manifests, found := strings.Cut(text, "\nMANIFEST:\n"); found {
		text, _, _ = strings.Cut(manifests, "\nNOTES:\n")
	}
	return text
}

// slips are common causes of a syntax error that the parser's message does not name.
var slips = []struct{ sign, advice string }{
	{"{{", "this looks like a template; render it first, as with helm template"},
	{"```", "remove the Markdown fence"},
	{"\n\t", "indent with spaces, not tabs"},
	{"\u00a0", "replace the no-break spaces with plain ones"},
}

func withAdvice(err error, document []byte) error {
	for _, slip := range slips {
		if bytes.Contains(document, []byte(slip.sign)) {
			return fmt.Errorf("%w; %s", err, slip.advice)
		}
	}
	return err
}

func (s *Set) addDocument(document []byte, file string) error {
	data := document
	if !json.Valid(document) {
		var err error
		if data, err = yaml.YAMLToJSON(document); err != nil {
			return withAdvice(err, document)
		}
		// Otherwise the second object would hide the first.
		if _, err := yaml.YAMLToJSONStrict(document); err != nil && strings.Contains(err.Error(), `key "kind" already set`) {
			return errors.New("it has two objects; put a line with --- between them")
		}
	}
	return s.addObject(data, metav1.TypeMeta{}, file)
}

// addObject skips what is no object, such as a document of comments. The items of a typed list need no type of their own.
func (s *Set) addObject(data []byte, implied metav1.TypeMeta, file string) error {
	if !utilyaml.IsJSONBuffer(data) {
		return nil
	}
	head := struct {
		metav1.TypeMeta
		Spec struct {
			ScaleTargetRef json.RawMessage
		}
		Items json.RawMessage
	}{TypeMeta: implied}
	// Each kind's own decoding reports a field of the wrong type.
	_ = json.Unmarshal(data, &head)

	switch kind, isList := strings.CutSuffix(head.Kind, "List"); {
	case isList && head.Items != nil:
		var items []json.RawMessage
		err := json.Unmarshal(head.Items, &items)
		for _, item := range items {
			err = errors.Join(err, s.addObject(item, metav1.TypeMeta{APIVersion: head.APIVersion, Kind: kind}, file))
		}
		return err
	case isHPA(head.TypeMeta, head.Spec.ScaleTargetRef != nil):
		s.Objects++
		s.HPAs = append(s.HPAs, decodeHPA(data, head.TypeMeta, file, s.Namespace))
	case head.Kind == "LimitRange":
		s.Objects++
		return s.addLimitRange(data)
	case head.Kind != "":
		s.Objects++
		return s.addWorkload(data, head.TypeMeta, file)
	}
	return nil
}
