package live

import (
	"maps"
	"slices"
	"time"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

// Group is the HPAs of one kind in one namespace, of which at least one is chosen. Only those of one kind can stop each other.
type Group struct {
	all    []*hpav2.HorizontalPodAutoscaler
	chosen []int
	// natives are the namespace's native HPAs, if these are of the custom kind.
	natives []*hpav2.HorizontalPodAutoscaler
	runner  Runner
	// mode is that of the namespace's label.
	mode served.Mode
	// lastWrite is when a controller last wrote the status of a listed HPA of this kind, in any namespace.
	lastWrite time.Time
	// sweep is shared by all the groups, or nil.
	sweep *sweep
}

// Open returns a namespace of which nothing has been read yet, and its chosen HPAs.
func (g Group) Open(c *Cluster) (n *Namespace, chosen []*Autoscaler) {
	n = c.newNamespace(g)
	for _, i := range g.chosen {
		chosen = append(chosen, n.Autoscalers[i])
	}
	return n, chosen
}

// Chosen is the result of a Choice.
type Chosen struct {
	Groups []Group
	Count  int
	// Unread says which HPAs this user could not list.
	Unread []string
}

// HPAs returns the chosen HPAs.
func (c *Chosen) HPAs() (hpas []*hpav2.HorizontalPodAutoscaler) {
	for _, g := range c.Groups {
		for _, i := range g.chosen {
			hpas = append(hpas, g.all[i])
		}
	}
	return hpas
}

func (c *Chosen) group(hpas []*hpav2.HorizontalPodAutoscaler, choose func(*hpav2.HorizontalPodAutoscaler) bool) {
	natives := slices.DeleteFunc(slices.Clone(hpas), customkind.Is)
	customs := slices.DeleteFunc(slices.Clone(hpas), func(hpa *hpav2.HorizontalPodAutoscaler) bool { return !customkind.Is(hpa) })
	emptyNative := Group{runner: runnerOf(natives), lastWrite: lastWriteOf(natives)}
	emptyCustom := Group{runner: KubeHPA, lastWrite: lastWriteOf(customs)}
	byNamespace := map[string][]*hpav2.HorizontalPodAutoscaler{}
	for _, hpa := range hpas {
		byNamespace[hpa.Namespace] = append(byNamespace[hpa.Namespace], hpa)
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		native, custom := emptyNative, emptyCustom
		for _, hpa := range byNamespace[namespace] {
			g := &native
			if customkind.Is(hpa) {
				g = &custom
			}
			if choose(hpa) {
				g.chosen = append(g.chosen, len(g.all))
				c.Count++
			}
			g.all = append(g.all, hpa)
		}
		custom.natives = native.all
		for _, g := range []Group{native, custom} {
			if len(g.chosen) > 0 {
				c.Groups = append(c.Groups, g)
			}
		}
	}
	sweep := newSweep(c.Groups, len(byNamespace))
	for i := range c.Groups {
		c.Groups[i].sweep = sweep
	}
}
