// Package examples embeds the manifest that local-up starts with.
package examples

import _ "embed"

// SharedSelector holds two Deployments that share a selector and, last, an HPA for one of them.
//
//go:embed shared-selector.yaml
var SharedSelector string
