// Package deploy embeds the rendered chart, which the local cluster installs.
package deploy

import _ "embed"

// Manifest is the chart with its default values, and its namespace.
//
//go:embed kube-hpa.yaml
var Manifest string
