package metrics

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/pods"
)

// maxMergedValues keeps a merged selector within the URL lengths that proxies accept.
const maxMergedValues = 100

// batch is one list of pod usage, whose selector matches at least the pods of all its queries.
type batch struct {
	selector string
	queries  []*usageQuery
}

// plan serves the queries with few lists, without listing many pods that nobody asked for.
// It lists the whole namespace if they want half of it, and otherwise merges the selectors that test the same keys.
func plan(queries []*usageQuery, podsInNamespace int) []batch {
	wanted := 0
	for _, q := range queries {
		wanted += q.pods
	}
	if len(queries) > 1 && 2*wanted >= podsInNamespace {
		return []batch{{queries: queries}}
	}
	var batches []batch
	alike := map[string][]*usageQuery{}
	for _, q := range queries {
		if keys := anchorKeys(q.selector); keys != "" {
			alike[keys] = append(alike[keys], q)
		} else {
			batches = append(batches, merge([]*usageQuery{q}))
		}
	}
	for _, group := range alike {
		for chunk := range slices.Chunk(group, max(1, maxMergedValues/len(group[0].selector.Anchors))) {
			batches = append(batches, merge(chunk))
		}
	}
	return batches
}

func anchorKeys(selector *pods.Selector) string {
	keys := make([]string, len(selector.Anchors))
	for i, anchor := range selector.Anchors {
		keys[i], _ = pods.Split(anchor[0])
	}
	return strings.Join(keys, ",")
}

// merge turns "app=a" and "app=b" into "app in (a,b)". Keys and values come from parsed selectors, so they need no quoting.
func merge(queries []*usageQuery) batch {
	if len(queries) == 1 {
		return batch{queries[0].selector.String(), queries}
	}
	requirements := make([]string, len(queries[0].selector.Anchors))
	for i := range requirements {
		var key, value string
		values := sets.New[string]()
		for _, q := range queries {
			for _, label := range q.selector.Anchors[i] {
				key, value = pods.Split(label)
				values.Insert(value)
			}
		}
		requirements[i] = key + " in (" + strings.Join(sets.List(values), ",") + ")"
	}
	return batch{strings.Join(requirements, ","), queries}
}
