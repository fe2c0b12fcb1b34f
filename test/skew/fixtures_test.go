package skew_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

// A fixture is two files: NAME.etcd, the bytes that a release stored, and NAME.json, what it served for them.
// Fixtures are added and never changed.
var record = flag.Bool("record", false, "add fixtures of what the built servers store")

func TestStoredFixturesOpen(t *testing.T) {
	if *record {
		recordFixtures(t)
	}
	fixtures, err := filepath.Glob("testdata/*.etcd")
	if len(fixtures) < 4 {
		t.Fatalf("got the fixtures %q (%v), want stock's and ours, in protobuf and JSON", fixtures, err)
	}
	for _, path := range fixtures {
		name := strings.TrimSuffix(path, ".etcd")
		t.Run(filepath.Base(name), func(t *testing.T) {
			var want unstructured.Unstructured
			clustertest.Must(t, want.UnmarshalJSON(readFile(t, name+".json")))
			c := apitest.New(t, shared.APIServer)
			c.Namespace = want.GetNamespace()
			_, err := etcdClient(t).Put(t.Context(), etcdKey(defaultPrefix, c), string(readFile(t, path)))
			clustertest.Must(t, err)
			defer func() { c.Delete().Accepted() }()

			apitest.Equal(t, "what our server serves", &want, served(c))
			unstructured.RemoveNestedField(want.Object, "spec", "selectionStrategy")
			unstructured.RemoveNestedField(want.Object, "spec", "behavior", "syncPeriodSeconds")
			unstructured.RemoveNestedField(want.Object, "status", "lastScaleDecision")
			unstructured.RemoveNestedField(want.Object, "status", "recentRescales")
			unstructured.RemoveNestedField(want.Object, "status", "recentInterventions")
			apitest.Equal(t, "what stock's server serves", &want, served(c.Via(stockServer(t))))
		})
	}
}

// served leaves out the resource version, which is etcd's and not in the stored bytes.
func served(c apitest.Client) *unstructured.Unstructured {
	obj := apitest.Decode[unstructured.Unstructured](c.Read())
	obj.SetResourceVersion("")
	return obj
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	clustertest.Must(t, err)
	return data
}

func recordFixtures(t *testing.T) {
	for _, build := range []localcluster.Build{localcluster.Stock, localcluster.Ours} {
		for format, mediaType := range map[string]string{"protobuf": runtime.ContentTypeProtobuf, "json": runtime.ContentTypeJSON} {
			server := clustertest.StartAPIServer(t, shared, localcluster.APIServerOptions{
				Build: build, Gates: gatesOf(build), Flags: []string{"--storage-media-type=" + mediaType},
			})
			version, err := server.Client.Discovery().ServerVersion()
			clustertest.Must(t, err)
			name := filepath.Join("testdata", version.GitVersion+"-"+format)
			if _, err := os.Stat(name + ".etcd"); os.IsNotExist(err) {
				recordFixture(t, server, name)
			}
			server.Kill()
		}
	}
}

func gatesOf(build localcluster.Build) string {
	if build == localcluster.Stock {
		return ""
	}
	return localcluster.AllGates
}

func recordFixture(t *testing.T, server *localcluster.APIServer, name string) {
	c := apitest.New(t, server)
	c.Namespace = metav1.NamespaceDefault
	c.CreateFull()
	c.Patch(types.MergePatchType, `{"metadata":{"labels":{"app":"web"}},"spec":{"behavior":{"scaleUp":{"tolerance":"50m"}}}}`).Accepted()
	c.Patch(types.MergePatchType, `{"metadata":{"annotations":{"kube-hpa.io/selection-strategy":"OwnerReferences","kube-hpa.io/sync-period-seconds":"30",
		"kube-hpa.io/paused":"2200-01-01T00:00:00Z","kube-hpa.io/fallback-replicas":"6","kube-hpa.io/fallback-after-seconds":"60"}}}`).Accepted()
	c.Status().Patch(types.MergePatchType, `{"status":{"observedGeneration":2,"lastScaleTime":"2026-12-31T10:00:00Z",
		"currentMetrics":[{"type":"External","external":{"metric":{"name":"queue"},"current":{"averageValue":"30"}}}],
		"conditions":[{"type":"AbleToScale","status":"True","reason":"SucceededRescale","lastTransitionTime":"2026-12-31T10:00:00Z"}]}}`).Accepted()
	indented, err := json.MarshalIndent(served(c), "", "  ")
	clustertest.Must(t, err)
	clustertest.Must(t, os.WriteFile(name+".json", append(indented, '\n'), 0o644))
	clustertest.Must(t, os.WriteFile(name+".etcd", storedBytes(t, etcdKey(defaultPrefix, c)), 0o644))
	c.Delete().Accepted()
}
