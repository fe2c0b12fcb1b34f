package safejson

import "io"

// maxDepth is far beyond any field that is read.
const maxDepth = 100

// Flatten empties the objects and arrays that lie deeper than maxDepth in a stream of JSON.
// The API server stores an object that is nested to Go's limit, and a list or a watch of it is then past that.
func Flatten(stream io.ReadCloser) io.ReadCloser { return &flattened{ReadCloser: stream} }

type flattened struct {
	io.ReadCloser
	depth             int
	inString, escaped bool
}

func (f *flattened) Read(buffer []byte) (kept int, err error) {
	for read := 1; kept == 0 && read > 0 && err == nil; {
		read, err = f.ReadCloser.Read(buffer)
		for _, c := range buffer[:read] {
			if f.keeps(c) {
				buffer[kept] = c
				kept++
			}
		}
	}
	return kept, err
}

func (f *flattened) keeps(c byte) bool {
	switch {
	case f.escaped:
		f.escaped = false
	case f.inString:
		f.escaped, f.inString = c == '\\', c != '"'
	case c == '"':
		f.inString = true
	case c == '{' || c == '[':
		f.depth++
		return f.depth <= maxDepth+1
	case c == '}' || c == ']':
		f.depth--
	}
	return f.depth <= maxDepth
}
