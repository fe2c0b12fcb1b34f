// Package manifest reads HPAs and their workloads from files, with the code that kubectl apply reads them with.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

const (
	// MaxDocumentBytes is the limit on one document, which takes some fifty times its size in memory to decode.
	MaxDocumentBytes = 16 << 20
	// readAhead is the most that a stream hands out at once, so that its offset stays near the decoder's.
	readAhead = 4096
)

var errLargeDocument = fmt.Errorf("it is larger than the limit of %d MiB for one document; print a long List as JSON, or put --- between its items", MaxDocumentBytes>>20)

// Read returns the objects of some files, directories and standard input. Those without a namespace are put in the given one.
//
// The resource builder is handed text and never a path, so it opens no URL and reads nothing past cli.MaxFileBytes.
func Read(paths []string, namespace string, stdin io.Reader) (*Set, error) {
	return read(&Set{namespace: namespace}, paths, stdin)
}

// Visit is Read that also shows each object as it is written, with its HPA if it is one.
func Visit(paths []string, namespace string, stdin io.Reader, visit func(*unstructured.Unstructured, *HPA)) (*Set, error) {
	return read(&Set{namespace: namespace, visit: visit}, paths, stdin)
}

// FromCluster returns the set of some objects that a resource builder has read as unstructured ones.
func FromCluster(objects []*resource.Info) (*Set, error) {
	set := &Set{}
	for _, object := range objects {
		if err := set.add(object.Object.(*unstructured.Unstructured), ""); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func read(set *Set, paths []string, stdin io.Reader) (*Set, error) {
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if err := set.readFile(file, stdin); err != nil {
				return nil, err
			}
		}
	}
	return set, nil
}

func (s *Set) readFile(path string, stdin io.Reader) error {
	text, err := cli.ReadText(path, stdin)
	if err != nil {
		return err
	}
	if err := refuseKustomization(path, text); err != nil {
		return err
	}
	file := cli.FileName(path)
	text = withoutLargeList(withoutHelmNotes(text))
	if err := refuseJoinedObjects(text); err != nil {
		return fmt.Errorf("%s, %w", file, err)
	}

	in := &stream{text: text}
	mapper := resource.NewLocalBuilder().Unstructured().Mapper()
	var failure error
	err = resource.NewStreamVisitor(in, mapper, file, in).Visit(func(document *resource.Info, err error) error {
		if err != nil {
			failure = s.addUndecoded(in.document, file, err)
			return failure
		}
		objects := resource.NewFlattenListVisitor(document, unstructuredscheme.NewUnstructuredObjectTyper(), mapper)
		failure = objects.Visit(func(object *resource.Info, _ error) error {
			return s.add(object.Object.(*unstructured.Unstructured), file)
		})
		return failure
	})
	switch {
	case failure != nil:
		return fmt.Errorf("%s, document %d: %w", file, in.documents, failure)
	case err != nil:
		return fmt.Errorf("%s, document %d: %w", file, in.documents+1, in.explain(err, file))
	}
	if err := refuseLostObjects(text, in.documents); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// stream is a file on its way through the decoder, which reads from it and shows it each document.
type stream struct {
	text []byte
	// offset is how much has been read, and start is what it was after the latest document.
	offset, start int
	// document is the latest of the documents, as JSON.
	document  []byte
	documents int
}

func (s *stream) Read(buffer []byte) (int, error) {
	if s.pastLimit() {
		return 0, errLargeDocument
	}
	if s.offset == len(s.text) {
		return 0, io.EOF
	}
	n := copy(buffer[:min(len(buffer), readAhead)], s.text[s.offset:])
	s.offset += n
	return n, nil
}

func (s *stream) pastLimit() bool { return s.offset-s.start > MaxDocumentBytes+readAhead }

// ValidateBytes implements resource.ContentValidator.
func (s *stream) ValidateBytes(document []byte) error {
	s.document = document
	s.documents++
	s.start = s.offset
	return nil
}

// slips are common causes of a syntax error that the parser's message does not name.
var slips = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile(`\{\{`), "this looks like a template; render it first, as with helm template"},
	{regexp.MustCompile(`(?m)^\s*//`), "remove the comment; neither JSON nor YAML has those that start with //"},
	{regexp.MustCompile("```"), "remove the Markdown fence"},
	{regexp.MustCompile(`\n *\t+[\w-]`), "indent with spaces, not tabs"},
	{regexp.MustCompile("\u00a0"), "replace the no-break spaces with plain ones"},
}

// explain returns the cause of an error that stopped the decoder.
func (s *stream) explain(err error, file string) error {
	if s.pastLimit() {
		return errLargeDocument
	}
	message := strings.TrimPrefix(err.Error(), "error parsing "+file+": ")
	message = strings.TrimPrefix(message, "error converting YAML to JSON: ")
	nearby := s.text[max(0, s.start-2*readAhead):s.offset]
	for _, slip := range slips {
		if slip.sign.Match(nearby) {
			return errors.New(message + "; " + slip.advice)
		}
	}
	return errors.New(message)
}
