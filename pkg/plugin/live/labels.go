package live

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
)

// readLabels gives each group the mode of its namespace. Without the chart, or the right to read it, that has none.
func (c *Chosen) readLabels(ctx context.Context, cluster *Cluster) {
	if len(c.Groups) == 0 || len(cluster.kinds()) == 1 {
		return
	}
	namespaces, modes := cluster.kube.CoreV1().Namespaces(), map[string]served.Mode{}
	keep := func(namespace *corev1.Namespace) { modes[namespace.Name] = served.ModeOf(namespace.Labels) }
	if each(ctx, namespaces.List, served.Label, keep) != nil {
		// The role view may get its own.
		if own, err := namespaces.Get(ctx, c.Groups[0].all[0].Namespace, metav1.GetOptions{}); err == nil {
			keep(own)
		}
	}
	for i := range c.Groups {
		c.Groups[i].mode = modes[c.Groups[i].all[0].Namespace]
	}
}
