// Command openapi-spec starts the built API server and writes the OpenAPI v3 documents
// of the autoscaling group into the directory that is its argument.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: openapi-spec DIRECTORY")
	}
	ctx := context.Background()
	c, err := localcluster.Start(ctx, localcluster.Options{})
	if err != nil {
		log.Fatal(err)
	}
	dir := os.Args[1]
	if err := errors.Join(write(ctx, c.APIServer, dir, "v1"), write(ctx, c.APIServer, dir, "v2"), c.Close()); err != nil {
		log.Fatal(err)
	}
}

func write(ctx context.Context, server *localcluster.APIServer, dir, version string) error {
	served, err := server.Get(ctx, "/openapi/v3/apis/autoscaling/"+version)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, bytes.TrimSpace(served), "", "  "); err != nil {
		return err
	}
	indented.WriteByte('\n')
	return os.WriteFile(filepath.Join(dir, "autoscaling_"+version+".json"), indented.Bytes(), 0o644)
}
