package prometheus

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

func TestARealServer(t *testing.T) {
	client := connect(t, "--prometheus-url", clustertest.StartPrometheus(t, localcluster.PrometheusOptions{}).URL())
	ctx, cancel := context.WithTimeout(t.Context(), 90500*time.Millisecond)
	defer cancel()
	value, _, err := client.Query(ctx, "vector(1) + 2")
	if vector, _ := value.(model.Vector); err != nil || len(vector) != 1 || vector[0].Value != 3 {
		t.Errorf("got %v, %v", value, err)
	}
	if _, _, err := client.Query(ctx, "sum("); !strings.Contains(fmt.Sprint(err), "unclosed left parenthesis") {
		t.Errorf("got %v", err)
	}
}
