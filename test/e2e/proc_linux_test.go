package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/procfs"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

// processes returns the live processes that run a binary of this installation, by its name.
func (l *localUp) processes(t *testing.T) map[string]procfs.Proc {
	t.Helper()
	all, err := procfs.AllProcs()
	clustertest.Must(t, err)
	found := map[string]procfs.Proc{}
	for _, process := range all {
		if args, err := process.CmdLine(); err == nil && len(args) > 0 && strings.HasPrefix(args[0], l.root+string(os.PathSeparator)) {
			found[filepath.Base(args[0])] = process
		}
	}
	return found
}

// listenAddresses returns the addresses on which a process accepts TCP connections.
func listenAddresses(t *testing.T, process procfs.Proc) (addresses []net.IP) {
	t.Helper()
	const stateListen = 0x0A
	fs, err := procfs.NewDefaultFS()
	clustertest.Must(t, err)
	sockets, err := fs.NetTCP() //nolint:staticcheck // Deprecated for its speed, which does not matter here.
	clustertest.Must(t, err)
	// A kernel without IPv6 has no such table.
	sockets6, _ := fs.NetTCP6() //nolint:staticcheck // Deprecated for its speed, which does not matter here.
	open, err := process.FileDescriptorTargets()
	clustertest.Must(t, err)
	for _, socket := range append(sockets, sockets6...) {
		if socket.St == stateListen && slices.Contains(open, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			addresses = append(addresses, socket.LocalAddr)
		}
	}
	return addresses
}
