// Package deploy embeds the manifests that the local cluster installs.
package deploy

import _ "embed"

// CRDs are kept apart from Manifest, so that deleting that deletes no HPA.
//
//go:embed crds.yaml
var CRDs string

// Manifest is the rest of the chart with its default values, and its namespace.
//
//go:embed kube-hpa.yaml
var Manifest string

// LoadHistory is the CRD and the roles with which kube-hpa's kube-controller-manager stores load histories.
//
//go:embed load-history.yaml
var LoadHistory string
