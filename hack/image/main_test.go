package main

import (
	"archive/tar"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func TestImageHasTheTagAndLayoutThatKubeadmExpects(t *testing.T) {
	image := written(t, newOptions(t, "kube-apiserver"), "example.test/hpa/kube-apiserver:v1.2.3_hpa.1")
	must(t, validate.Image(image))
	config, err := image.ConfigFile()
	must(t, err)
	if config.Platform().String() != "linux/arm64" || !slices.Contains(config.Config.Env, "PATH=/usr/local/bin") {
		t.Errorf("got platform %v and environment %v", config.Platform(), config.Config.Env)
	}
	if got := executable(t, image, "usr/local/bin/kube-apiserver"); got != "kube-apiserver" {
		t.Errorf("the binary holds %q", got)
	}
}

func TestBaseImageIsPulledAndMustMatchTheArchitecture(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	o := newOptions(t, "kube-controller-manager")
	o.base = server.Listener.Addr().String() + "/base:latest"
	base, err := name.ParseReference(o.base)
	must(t, err)
	must(t, remote.Write(base, written(t, newOptions(t, "go-runner"), "example.test/hpa/go-runner:v1.2.3_hpa.1")))

	image := written(t, o, "example.test/hpa/kube-controller-manager:v1.2.3_hpa.1")
	for _, binary := range []string{"go-runner", "kube-controller-manager"} {
		if got := executable(t, image, "usr/local/bin/"+binary); got != binary {
			t.Errorf("%s holds %q", binary, got)
		}
	}
	o.arch = "amd64"
	if err := write(o); err == nil || !strings.Contains(err.Error(), "is for arm64, not amd64") {
		t.Errorf("a base of another architecture gave %v", err)
	}
}

func TestOneTagServesEachArchitectureItsOwnBinary(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := server.Listener.Addr().String() + "/hpa"
	binaries, arches := []string{"kube-apiserver", "kube-hpa-controller"}, []string{"amd64", "arm64"}
	var archives []string
	for _, arch := range arches {
		for _, binary := range binaries {
			o := newOptions(t, binary)
			o.repository, o.arch = repository, arch
			must(t, os.WriteFile(o.binary, []byte(binary+" for "+arch), 0o600))
			must(t, write(o))
			archives = append(archives, o.output)
		}
	}
	if err := push(append(archives, archives[0]), io.Discard); err == nil || !strings.Contains(err.Error(), "a second image") {
		t.Errorf("two images for one architecture gave %v", err)
	}
	var printed strings.Builder
	must(t, push(archives, &printed))

	for _, binary := range binaries {
		tag, err := name.NewTag(repository + "/" + binary + ":v1.2.3_hpa.1")
		must(t, err)
		index, err := remote.Index(tag)
		must(t, err)
		must(t, validate.Index(index))
		digest, err := index.Digest()
		must(t, err)
		if want := tag.String() + "@" + digest.String(); !strings.Contains(printed.String(), want) {
			t.Errorf("it printed %q, want %s in it", printed.String(), want)
		}
		for _, arch := range arches {
			image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
			must(t, err)
			if got := executable(t, image, "usr/local/bin/"+binary); got != binary+" for "+arch {
				t.Errorf("a node of %s gets %q", arch, got)
			}
		}
	}
}

// newOptions describes the image of a binary whose content is its name.
func newOptions(t *testing.T, binary string) options {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, binary), []byte(binary), 0o600))
	return options{
		binary: filepath.Join(dir, binary), output: filepath.Join(dir, "image.tar"),
		arch: "arm64", version: "v1.2.3+hpa.1", repository: "example.test/hpa",
	}
}

func written(t *testing.T, o options, wantTag string) v1.Image {
	t.Helper()
	must(t, write(o))
	tag, err := name.NewTag(wantTag)
	must(t, err)
	image, err := tarball.ImageFromPath(o.output, &tag)
	must(t, err)
	return image
}

func executable(t *testing.T, image v1.Image, path string) string {
	t.Helper()
	extracted := mutate.Extract(image)
	defer func() { _ = extracted.Close() }()
	for files := tar.NewReader(extracted); ; {
		header, err := files.Next()
		if err != nil {
			t.Fatalf("looking for an executable %s: %v", path, err)
		}
		if header.Name == path && header.Mode == 0o755 {
			content, err := io.ReadAll(files)
			must(t, err)
			return string(content)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
