package observe

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Address is where a pod listens.
type Address struct {
	// ip is that of the node with hostNetwork.
	ip          netip.Addr
	ports       []port
	hostNetwork bool
}

type port struct {
	name   string
	number uint16
}

func addressOf(pod *corev1.Pod) Address {
	a := Address{hostNetwork: pod.Spec.HostNetwork}
	a.ip, _ = netip.ParseAddr(pod.Status.PodIP)
	add := func(container *corev1.Container) {
		for _, p := range container.Ports {
			if p.Protocol == "" || p.Protocol == corev1.ProtocolTCP {
				a.ports = append(a.ports, port{Intern(p.Name), uint16(p.ContainerPort)})
			}
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i])
	}
	for i, container := range pod.Spec.InitContainers {
		if !runsOnce(container) {
			add(&pod.Spec.InitContainers[i])
		}
	}
	return a
}

// Port returns the number of a port that a container declares. Whoever writes an HPA can reach no other place through it.
func (a Address) Port(wanted intstr.IntOrString) (uint16, error) {
	i := slices.IndexFunc(a.ports, func(p port) bool {
		return wanted.Type == intstr.String && p.name == wanted.StrVal || wanted.Type == intstr.Int && int32(p.number) == wanted.IntVal
	})
	switch {
	case a.hostNetwork:
		return 0, errors.New("it has hostNetwork, so its ports are the node's")
	case i < 0:
		return 0, fmt.Errorf("no container declares the TCP port %s", wanted.String())
	default:
		return a.ports[i].number, nil
	}
}

// Of returns where to reach such a port.
func (a Address) Of(wanted intstr.IntOrString) (netip.AddrPort, error) {
	number, err := a.Port(wanted)
	if err == nil && !a.ip.IsGlobalUnicast() && !a.ip.IsLoopback() {
		err = errors.New("it has no IP of its own")
	}
	return netip.AddrPortFrom(a.ip, number), err
}
