package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/yaml"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

var (
	kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
	// kustomizationEdits are the fields by which a kustomization can change an HPA or its target.
	kustomizationEdits = []string{
		"patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "components", "transformers", "replicas",
		"namespace", "namePrefix", "nameSuffix", "labels", "commonLabels", "helmCharts",
	}
)

// filesAt returns the path itself, or the manifests under it if it is a directory.
func filesAt(path string) ([]string, error) {
	if path == cli.Stdin || !isDirectory(path) {
		return []string{path}, nil
	}
	return unseenFiles(path, map[string]bool{})
}

// unseenFiles follows links, and returns a file once however many of them lead to it.
func unseenFiles(path string, seen map[string]bool) ([]string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || seen[resolved] {
		return nil, err
	}
	seen[resolved] = true
	if !isDirectory(path) {
		return []string{path}, nil
	}
	// The separator makes the walk enter a path that is a link.
	visitors, err := resource.ExpandPathsToFileVisitors(nil, path+string(filepath.Separator), true, nil, nil)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, visitor := range visitors {
		entry := visitor.(*resource.FileVisitor).Path
		if !isManifest(entry) && !isDirectory(entry) {
			continue
		}
		found, err := unseenFiles(entry, seen)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isManifest(path string) bool {
	return slices.Contains(resource.FileExtensions, strings.ToLower(filepath.Ext(path))) || isKustomization(path)
}

func isKustomization(path string) bool {
	return slices.Contains(kustomizationNames, filepath.Base(path))
}

// refuseKustomization lets one pass that only lists its files. Building the others could download their bases.
func refuseKustomization(path string, text []byte) error {
	if !isKustomization(path) || len(text) > MaxDocumentBytes {
		return nil
	}
	var fields map[string]json.RawMessage
	// The decoder reports a syntax error.
	_ = yaml.Unmarshal(text, &fields)
	for _, edit := range kustomizationEdits {
		if fields[edit] != nil {
			return fmt.Errorf("%s has %s, so the files around it are not what is applied; give -f - the output of: %s",
				path, edit, cli.Command("kubectl", "kustomize", filepath.Dir(path)))
		}
	}
	return nil
}
