// Package apiserver_test checks the API contract on our API server, with every gate on.
// Gates that are off, and stock's server beside ours, are in test/skew.
package apiserver_test

import (
	"testing"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

var shared *localcluster.Cluster

func TestMain(m *testing.M) {
	clustertest.Main(m, localcluster.Options{APIServer: localcluster.APIServerOptions{Gates: localcluster.AllGates}}, &shared)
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
