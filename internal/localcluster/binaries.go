package localcluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Build says whose binary runs.
type Build int

const (
	// Ours is kube-hpa's binary, from _output/bin.
	Ours Build = iota
	// Stock is the unmodified upstream binary, from _output/stock.
	Stock
)

func (b Build) String() string {
	if b == Stock {
		return "stock"
	}
	return "ours"
}

func (b Build) dir() string {
	if b == Stock {
		return "stock"
	}
	return "bin"
}

// label names a process in logs and errors.
func (b Build) label(binary string) string {
	if b == Stock {
		return "stock-" + binary
	}
	return binary
}

const toolsDir = "tools"

// Binary returns the path of a program, such as kubectl, in the checkout around the working directory.
func Binary(build Build, name string) (string, error) {
	output, err := outputDir("")
	if err != nil {
		return "", err
	}
	return findBinary(output, build.dir(), name)
}

// Tool returns the path of a program that is not Kubernetes', such as helm, in the checkout around the working directory.
func Tool(name string) (string, error) {
	output, err := outputDir("")
	if err != nil {
		return "", err
	}
	return findBinary(output, toolsDir, name)
}

func findBinary(output, dir, name string) (string, error) {
	path := filepath.Join(output, dir, name)
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%s is not built; run `make test-binaries`: %w", name, err)
	}
	return path, nil
}

func outputDir(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(dir, "_output"), nil
		}
	}
	return "", errors.New("the working directory is outside the checkout, so _output cannot be found")
}
