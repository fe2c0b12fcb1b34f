package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// push gives each tag in the archives one index of its images, from which a node pulls that of its architecture.
// It prints each tag with its digest.
func push(archives []string, out io.Writer) error {
	if len(archives) == 0 {
		return errors.New("name the archives to push")
	}
	images := map[string][]mutate.IndexAddendum{}
	for _, archive := range archives {
		tag, image, err := readArchive(archive)
		if err != nil {
			return fmt.Errorf("reading %s: %w", archive, err)
		}
		samePlatform := func(other mutate.IndexAddendum) bool { return other.Platform.Equals(*image.Platform) }
		if slices.ContainsFunc(images[tag], samePlatform) {
			return fmt.Errorf("%s is a second image of %s for %s", archive, tag, image.Platform)
		}
		images[tag] = append(images[tag], image)
	}
	for _, tag := range slices.Sorted(maps.Keys(images)) {
		digest, err := pushIndex(tag, images[tag])
		if err != nil {
			return fmt.Errorf("pushing %s: %w", tag, err)
		}
		if _, err := fmt.Fprintf(out, "%s@%s\n", tag, digest); err != nil {
			return err
		}
	}
	return nil
}

func readArchive(archive string) (tag string, entry mutate.IndexAddendum, err error) {
	open := func() (io.ReadCloser, error) { return os.Open(archive) }
	manifest, err := tarball.LoadManifest(open)
	if err != nil {
		return "", entry, err
	}
	if len(manifest) != 1 || len(manifest[0].RepoTags) != 1 {
		return "", entry, errors.New("it must have one image, with one tag")
	}
	image, err := tarball.Image(open, nil)
	if err != nil {
		return "", entry, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return "", entry, err
	}
	platform := &v1.Platform{OS: config.OS, Architecture: config.Architecture, Variant: config.Variant}
	return manifest[0].RepoTags[0], mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}}, nil
}

func pushIndex(tag string, images []mutate.IndexAddendum) (v1.Hash, error) {
	reference, err := name.NewTag(tag)
	if err != nil {
		return v1.Hash{}, err
	}
	// An archive's image has Docker's media types.
	index := mutate.AppendManifests(mutate.IndexMediaType(empty.Index, types.DockerManifestList), images...)
	if err := remote.WriteIndex(reference, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return v1.Hash{}, err
	}
	return index.Digest()
}
