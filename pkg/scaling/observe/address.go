package observe

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Address is where a pod listens. Both parts are nil for a pod that declares no port, and replicas share the second.
type Address struct {
	ip       *netip.Addr
	declared *declared
}

type declared struct {
	ports       []port
	hostNetwork bool
}

type port struct {
	name   string
	number uint16
}

func addressOf(pod *corev1.Pod) Address {
	var ports []port
	add := func(container *corev1.Container) {
		for _, p := range container.Ports {
			if p.Protocol == "" || p.Protocol == corev1.ProtocolTCP {
				ports = append(ports, port{Intern(p.Name), uint16(p.ContainerPort)})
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
	if ports == nil {
		return Address{}
	}
	ip, _ := netip.ParseAddr(pod.Status.PodIP)
	return Address{&ip, &declared{ports, pod.Spec.HostNetwork}}
}

func (a *Address) shareWith(sibling Address) {
	if ours, theirs := a.declared, sibling.declared; ours != nil && theirs != nil && ours.hostNetwork == theirs.hostNetwork && slices.Equal(ours.ports, theirs.ports) {
		a.declared = theirs
	}
}

// Port returns the number of a port that a container declares. Whoever writes an HPA can reach no other place through it.
func (a Address) Port(wanted intstr.IntOrString) (uint16, error) {
	if a.declared != nil {
		if a.declared.hostNetwork {
			return 0, errors.New("it has hostNetwork, so its ports are the node's")
		}
		for _, p := range a.declared.ports {
			if wanted.Type == intstr.String && p.name == wanted.StrVal || wanted.Type == intstr.Int && int32(p.number) == wanted.IntVal {
				return p.number, nil
			}
		}
	}
	return 0, fmt.Errorf("no container declares the TCP port %s", wanted.String())
}

// Of returns where to reach such a port.
func (a Address) Of(wanted intstr.IntOrString) (netip.AddrPort, error) {
	number, err := a.Port(wanted)
	switch {
	case err != nil:
		return netip.AddrPort{}, err
	case !a.ip.IsGlobalUnicast() && !a.ip.IsLoopback():
		return netip.AddrPort{}, errors.New("it has no IP of its own")
	default:
		return netip.AddrPortFrom(*a.ip, number), nil
	}
}
