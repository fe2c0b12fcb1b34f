// Package apiserver_test checks the API contract on our API server, with every gate on.
// Gates that are off, and stock's server beside ours, are in test/skew.
package apiserver_test

import (
	"testing"

	"github.com/kube-hpa/kube-hpa/test/apitest"
	"github.com/kube-hpa/kube-hpa/test/cluster"
	"github.com/kube-hpa/kube-hpa/test/cluster/clustertest"
)

var shared *cluster.Cluster

func TestMain(m *testing.M) {
	clustertest.Main(m, cluster.Options{APIServer: cluster.APIServerOptions{Gates: cluster.AllGates}}, &shared)
}

func newClient(t *testing.T) apitest.Client {
	t.Helper()
	return apitest.New(t, shared.APIServer)
}

// The start of a spec in either version, and the two warnings of a PUT that omits the added fields.
const (
	target       = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20"
	keptStrategy = "spec.selectionStrategy: kept"
	keptPeriod   = "spec.behavior.syncPeriodSeconds: kept"
)
