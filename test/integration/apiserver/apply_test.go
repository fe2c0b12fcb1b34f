package apiserver_test

import (
	"fmt"
	"net/http"
	"testing"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/test/apitest"
)

const (
	plainConfig = "spec: {" + target + "}"
	v2Config    = "spec: {" + target + ", selectionStrategy: OwnerReferences, behavior: {syncPeriodSeconds: 30}}"
	v1Config    = `metadata: {annotations: {` + apitest.StrategyAnnotation + `: OwnerReferences, ` + apitest.PeriodAnnotation + `: "30"}}` + "\n" + plainConfig
)

func writeDecision(c apitest.Client) {
	hpa := c.Get()
	apitest.FillStatus(&hpa.Status)
	c.Status().Put(hpa).Accepted()
}

// Whatever other clients write in between, the applier remains the manager of its fields.
func TestApplyRemovesWhatItApplied(t *testing.T) {
	versions := map[string]struct {
		client func(apitest.Client) apitest.Client
		config string
	}{
		"v2": {func(c apitest.Client) apitest.Client { return c }, v2Config},
		"v1": {apitest.Client.V1, v1Config},
	}
	between := map[string]func(apitest.Client){
		"nothing":                  func(apitest.Client) {},
		"a stock-typed PUT":        func(c apitest.Client) { c.As("keda").Put(asStockSeesIt(c)).Accepted(keptStrategy, keptPeriod) },
		"a stock-typed status PUT": func(c apitest.Client) { c.Status().Put(asStockSeesIt(c)).Accepted() },
		"a v1 PUT":                 func(c apitest.Client) { c.V1().Put(c.GetV1()).Accepted() },
		"a PUT without behavior": func(c apitest.Client) {
			hpa := asStockSeesIt(c)
			hpa.Spec.Behavior = nil
			c.As("keda").Put(hpa).Accepted(keptStrategy, keptPeriod)
		},
	}
	for version, applier := range versions {
		for name, write := range between {
			t.Run(fmt.Sprintf("%s after %s", version, name), func(t *testing.T) {
				c := newClient(t)
				applier.client(c).Apply("owner", applier.config).Accepted()
				write(c)
				writeDecision(c)
				c.Holds(apitest.AllFields())
				apitest.Equal(t, "generation", 1, c.Get().Generation)

				applier.client(c).Apply("owner", plainConfig).Accepted()
				c.Holds(apitest.Fields{}.WithStatus())
			})
		}
	}
}

func TestManagerOfOneFieldSurvivesAPut(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.PlainHPA()).Accepted()
	c.Apply("platform", "spec: {selectionStrategy: OwnerReferences}").Accepted()
	before := c.Get()
	c.As("keda").Put(asStockSeesIt(c)).Accepted(keptStrategy)
	apitest.Equal(t, "the object after an unchanged PUT", before, c.Get())

	c.Apply("platform", "spec: {}").Accepted()
	c.Holds(apitest.Fields{})
}

func TestRepeatedApplyWritesNothing(t *testing.T) {
	v2, v1 := newClient(t), newClient(t).V1()
	for config, c := range map[string]apitest.Client{v2Config: v2, v1Config: v1} {
		c.Apply("owner", config).Accepted()
		before := c.Get()
		c.Apply("owner", config).Accepted()
		apitest.Equal(t, "the object after a second apply", before, c.Get())
	}
}

func TestAppliersConflictAcrossVersions(t *testing.T) {
	c := newClient(t)
	c.Apply("first", v2Config).Accepted()
	c.V1().Apply("second", `metadata: {annotations: {`+apitest.PeriodAnnotation+`: "60"}}`).
		Refused(http.StatusConflict, `"first"`, ".spec.behavior.syncPeriodSeconds")

	c = newClient(t)
	c.V1().Apply("first", v1Config).Accepted()
	c.Apply("second", "spec: {selectionStrategy: LabelSelector}").Refused(http.StatusConflict, `"first"`, apitest.StrategyAnnotation)
}

func TestV1ApplierLeavesTheFieldsOfOthers(t *testing.T) {
	c := newClient(t)
	c.CreateFull()
	for _, config := range []string{"metadata: {labels: {a: b}}", "metadata: {labels: {c: d}}"} {
		c.V1().Apply("labeller", config).Accepted()
		c.Holds(apitest.AllFields())
	}
}

func TestAppliedDecisionIsReplacedWhole(t *testing.T) {
	c := newClient(t)
	c.Create(apitest.PlainHPA()).Accepted()
	c.Status().Apply("controller", "status: {lastScaleDecision: {direction: Up, reason: MaxReplicas, message: old}}").Accepted()
	c.Status().Apply("other", "status: {lastScaleDecision: {direction: Up, reason: MaxReplicas}}").Refused(http.StatusConflict, ".status.lastScaleDecision")
	c.Status().Apply("controller", "status: {lastScaleDecision: {direction: None, reason: Stabilized}}").Accepted()
	c.Holds(apitest.Fields{Decision: &hpav2.ScaleDecision{Direction: hpav2.ScaleNone, Reason: hpav2.ReasonStabilized}})
}
