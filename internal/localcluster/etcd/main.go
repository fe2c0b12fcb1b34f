// Command etcd runs a throwaway single-member etcd, at the version that Kubernetes requires.
package main

import (
	"context"
	"flag"
	"log"
	"net/url"
	"os/signal"
	"syscall"

	"go.etcd.io/etcd/server/v3/embed"
)

func main() {
	dir := flag.String("data-dir", "", "directory for the data")
	socket := flag.String("socket", "", "path of the Unix socket for clients")
	flag.Parse()

	config := embed.NewConfig()
	config.Dir = *dir
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Path: *socket}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	// A single member has no peers to listen for.
	config.ListenPeerUrls = nil
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.LogLevel = "warn"
	// The data has to outlive this process, but not the machine.
	config.UnsafeNoFsync = true
	if err := run(config); err != nil {
		log.Fatal(err)
	}
}

func run(config *embed.Config) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	defer etcd.Close()
	select {
	case err := <-etcd.Err():
		return err
	case <-ctx.Done():
		return nil
	}
}
