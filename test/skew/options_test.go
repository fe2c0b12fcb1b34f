package skew_test

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

func tempFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "config.yaml")
	clustertest.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestEncryptionAtRest(t *testing.T) {
	// The shared servers could not read these objects, so they get a prefix of their own.
	const prefix = "/encrypted"
	key := make([]byte, 32)
	_, _ = rand.Read(key)
	flags := []string{"--etcd-prefix=" + prefix, "--encryption-provider-config=" + tempFile(t, `
apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
- resources: [horizontalpodautoscalers.autoscaling]
  providers: [{secretbox: {keys: [{name: test, secret: "`+base64.StdEncoding.EncodeToString(key)+`"}]}}]`)}

	ours := apitest.New(t, clustertest.StartAPIServer(t, shared, localcluster.APIServerOptions{Gates: localcluster.AllGates, Flags: flags}))
	ours.CreateFull()
	ours.Holds(apitest.AllFields())
	stored := storedBytes(t, etcdKey(prefix, ours))
	if !bytes.HasPrefix(stored, []byte("k8s:enc:secretbox:v1:test:")) || bytes.Contains(stored, []byte(hpav2.OwnerReferences)) {
		t.Errorf("etcd holds %q, want it encrypted", stored)
	}
	stock := ours.Via(clustertest.StartAPIServer(t, shared, localcluster.APIServerOptions{Build: localcluster.Stock, Flags: flags}))
	apitest.Equal(t, "the metadata that stock decrypts", ours.Get().ObjectMeta, stock.Get().ObjectMeta)
}

func TestJSONStorageAndAudit(t *testing.T) {
	auditLog := filepath.Join(t.TempDir(), "audit.log")
	c := apitest.New(t, clustertest.StartAPIServer(t, shared, localcluster.APIServerOptions{Gates: localcluster.AllGates, Flags: []string{
		"--storage-media-type=application/json",
		"--audit-log-path=" + auditLog,
		"--audit-policy-file=" + tempFile(t, `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: RequestResponse, verbs: [create, update], resources: [{group: autoscaling}]}]`),
	}}))
	c.CreateFull()

	t.Run("storage", func(t *testing.T) {
		apitest.Equal(t, "the fields in etcd", apitest.AllFields(), fieldsIn(t, storedBytes(t, etcdKey(defaultPrefix, c))))
		// These two store protobuf.
		c.Via(shared.APIServer).Holds(apitest.AllFields())
		c.Via(stockServer(t)).Holds(apitest.Fields{})
	})
	t.Run("audit", func(t *testing.T) {
		want := []apitest.Fields{apitest.SpecFields(), apitest.AllFields()}
		for i, line := range awaitLines(t, auditLog, len(want)) {
			var event auditv1.Event
			clustertest.Must(t, json.Unmarshal(line, &event))
			apitest.Equal(t, "the request of "+event.RequestURI, want[i], fieldsIn(t, event.RequestObject.Raw))
			apitest.Equal(t, "the response of "+event.RequestURI, want[i], fieldsIn(t, event.ResponseObject.Raw))
		}
	})
}

func fieldsIn(t *testing.T, data []byte) apitest.Fields {
	t.Helper()
	var hpa hpav2.HorizontalPodAutoscaler
	clustertest.Must(t, json.Unmarshal(data, &hpa))
	return apitest.FieldsOf(&hpa)
}

func awaitLines(t *testing.T, path string, count int) (lines [][]byte) {
	t.Helper()
	clustertest.Eventually(t, func() error {
		content := readFile(t, path)
		if got := bytes.Count(content, []byte("\n")); got != count {
			return fmt.Errorf("%s has %d lines, want %d", path, got, count)
		}
		lines = slices.Collect(bytes.Lines(content))
		return nil
	})
	return lines
}
