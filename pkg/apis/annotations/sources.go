package annotations

import (
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
)

// Sources is a YAML or JSON list that says which metrics are read from pods or from Prometheus, with no adapter.
const Sources = Prefix + "sources"

var sources = Annotation{
	Key: Sources, Meaning: "Which metrics are read from the pods or from Prometheus, with no adapter",
	Allowed: "a YAML or JSON list of sources", read: readSources,
	UnderStock: "ignores the sources, and asks an adapter for their metrics", inForce: func(v *Values, _ time.Time) bool { return v.Sources != nil },
}

func readSources(v *Values, text string) (err error) {
	v.Sources, err = source.Parse(text)
	return err
}
