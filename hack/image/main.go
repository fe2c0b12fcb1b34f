// Command image writes a container image of one binary, without a daemon, as an archive for
// `docker load` and `ctr images import`. With -push, it sends such archives to their registry.
package main

import (
	"archive/tar"
	"bytes"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// binDir is where stock's images have their binary. kubeadm runs it by name, through PATH.
const binDir = "/usr/local/bin"

type options struct {
	binary, arch, version, repository, base, output string
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "", "the static binary, whose name is the image's too")
	flag.StringVar(&o.arch, "arch", "amd64", "the binary's architecture")
	flag.StringVar(&o.version, "version", "", "the binary's version, from which the tag is made")
	flag.StringVar(&o.repository, "repository", "", "the image name's prefix, as kubeadm's imageRepository")
	flag.StringVar(&o.base, "base", "", "an image to pull and build on; empty for none")
	flag.StringVar(&o.output, "output", "", "the archive to write")
	pushes := flag.Bool("push", false, "push the archives that the arguments name, as one image for all architectures of a tag")
	flag.Parse()
	var err error
	if *pushes {
		err = push(flag.Args(), os.Stdout)
	} else {
		err = write(o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func write(o options) error {
	// A tag cannot hold "+". kubeadm makes the same substitution.
	tag, err := name.NewTag(fmt.Sprintf("%s/%s:%s", o.repository, filepath.Base(o.binary), strings.ReplaceAll(o.version, "+", "_")))
	if err != nil {
		return err
	}
	image, err := baseImage(o)
	if err != nil {
		return fmt.Errorf("reading the base image %q: %w", o.base, err)
	}
	layer, err := binaryLayer(o.binary)
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	if image, err = configure(image, o); err != nil {
		return err
	}
	return tarball.WriteToFile(o.output, tag, image)
}

func baseImage(o options) (v1.Image, error) {
	if o.base == "" {
		return mutate.ConfigFile(empty.Image, &v1.ConfigFile{
			OS:           "linux",
			Architecture: o.arch,
			RootFS:       v1.RootFS{Type: "layers"},
			Config:       v1.Config{Env: []string{"PATH=" + binDir}},
		})
	}
	reference, err := name.ParseReference(o.base)
	if err != nil {
		return nil, err
	}
	return remote.Image(reference, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: o.arch}), remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

func binaryLayer(binary string) (v1.Layer, error) {
	content, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for _, header := range []tar.Header{
		{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777},
		{Typeflag: tar.TypeDir, Name: "usr/", Mode: 0o755},
		{Typeflag: tar.TypeDir, Name: "usr/local/", Mode: 0o755},
		{Typeflag: tar.TypeDir, Name: "usr/local/bin/", Mode: 0o755},
		{Typeflag: tar.TypeReg, Name: "usr/local/bin/" + filepath.Base(binary), Mode: 0o755, Size: int64(len(content))},
	} {
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
	}
	if _, err := archive.Write(content); err != nil {
		return nil, err
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(layer.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}

func configure(image v1.Image, o options) (v1.Image, error) {
	file, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	if file.Architecture != o.arch {
		return nil, fmt.Errorf("the base image %q is for %s, not %s", o.base, file.Architecture, o.arch)
	}
	config := file.Config
	config.Entrypoint, config.Cmd = []string{path.Join(binDir, filepath.Base(o.binary))}, nil
	// The other two run as root, as stock's do, to read the node's certificates.
	if filepath.Base(o.binary) == "kube-hpa-controller" {
		config.User = "65532:65532"
	}
	config.Labels = map[string]string{"org.opencontainers.image.version": o.version}
	return mutate.Config(image, config)
}
