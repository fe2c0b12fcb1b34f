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
}

const maxLoadKey = 253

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

func seriesOf(loads []Load, key string) *forecast.Series {
	for _, l := range loads {
		if l.Key == key {
			return l.Series
		}
	}
	return nil
}

// Loads returns what look-ahead has learned. These are no copies, and Advance changes them.
func (h *History) Loads() []Load { return h.loads }

// RestoreLoad takes over a stored load, at any time. It keeps what has been learned of that load meanwhile.
func (h *History) RestoreLoad(l Load) {
	if series := seriesOf(h.loads, l.Key); series != nil {
		series.Merge(l.Series)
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
		series := seriesOf(h.loads, o.key)
		if series == nil {
			series = &forecast.Series{}
			h.loads = append(h.loads, Load{o.key, series})
		}
		if o.measured {
			series.Observe(in.Now, o.total)
			series.Review(d.Spec.horizon())
		}
	}
}
