package decision

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/forecast"
)

// Load is the past demand of the metrics that have one LoadKey.
type Load struct {
	Key    string
	Series *forecast.Series
	// spare is not stored. After a restart, the pods that are there count in full.
	spare spare
}

const (
	// MaxLoads is how many of an HPA's metrics learn. It bounds their memory, and keeps the stored loads under 1 MiB, which etcd accepts.
	MaxLoads   = 32
	maxLoadKey = 253
)

// LoadKey names the demand that the metric measures, such as Resource/cpu, in at most 253 bytes. It is stored with the load.
// It leaves out the target, the pods' requests and the place in the spec, so a load outlasts an edit of those.
func (m *Metric) LoadKey() string {
	id := m.id()
	key := string(id.source) + "/" + id.name
	if id.selector != "" {
		key += "{" + id.selector + "}"
	}
	if id.container != "" {
		key += " of " + id.container
	}
	if m.Object != nil {
		key += " of " + id.object.Kind + "/" + id.object.Name
	}
	if len(key) <= maxLoadKey {
		return key
	}
	hash := sha256.Sum256([]byte(key))
	suffix := fmt.Sprintf("#%x", hash[:8])
	return strings.ToValidUTF8(key[:maxLoadKey-len(suffix)], "") + suffix
}

func findLoad(loads []Load, key string) *Load {
	for i := range loads {
		if loads[i].Key == key {
			return &loads[i]
		}
	}
	return nil
}

// Loads returns what look-ahead has learned. These are no copies, and Advance changes them.
func (h *History) Loads() []Load { return h.loads }

// RestoreLoad takes over a stored load, at any time. It keeps what has been learned of that load meanwhile.
func (h *History) RestoreLoad(l Load) {
	if known := findLoad(h.loads, l.Key); known != nil {
		known.Series.Merge(l.Series)
		return
	}
	h.loads = append(h.loads, l)
}

// learn adds a decision's demand to the loads, and drops those that its spec has no use for.
func (h *History) learn(in *Input, d *Decision) {
	if d.Spec.LookAhead == 0 && d.Spec.Invalid == "" {
		h.loads = nil
	}
	if d.LookAhead == nil {
		return
	}
	outlooks := d.LookAhead.outlooks
	h.loads = slices.DeleteFunc(h.loads, func(l Load) bool {
		return !slices.ContainsFunc(outlooks, func(o outlook) bool { return o.key == l.Key })
	})
	for _, o := range outlooks {
		l := findLoad(h.loads, o.key)
		if l == nil {
			h.loads = append(h.loads, Load{Key: o.key, Series: &forecast.Series{}})
			l = &h.loads[len(h.loads)-1]
		}
		l.spare = o.spare
		l.spare.await(d.addedAhead())
		if o.measured {
			l.Series.Observe(in.Now, o.total)
			l.Series.Review(d.Spec.horizon())
		}
	}
}
