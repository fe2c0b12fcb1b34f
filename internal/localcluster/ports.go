package localcluster

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

const (
	loopback = "127.0.0.1"
	// The range lies below the ports that the kernel gives to outgoing connections.
	firstPort, portCount = 12000, 18000
)

// reservePort returns a free TCP port that stays free while its process is down. Holding the UDP
// port of the same number is the lock against other clusters on this machine.
func (c *Cluster) reservePort() (int, error) {
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		lock, err := net.ListenPacket("udp", address(port))
		if err != nil {
			continue
		}
		c.onClose(func() { _ = lock.Close() })
		if inUse, err := net.Dial("tcp", address(port)); err == nil {
			_ = inUse.Close()
			continue
		}
		return port, nil
	}
	return 0, errors.New("found no free port on " + loopback)
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }
