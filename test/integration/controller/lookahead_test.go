package controller

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/pastload"
)

// expectAhead waits until the Deployment web has more replicas than its load of 2 needs, because of what is to come.
func (s space) expectAhead() {
	s.Helper()
	expect(s, "web", func(d *hpav2.ScaleDecision) bool {
		raised := slices.ContainsFunc(d.Constraints, func(c hpav2.ScaleConstraint) bool { return c.Type == hpav2.ConstraintLookAhead })
		return raised && settled(d) > 2
	}, true)
}

func TestNewLeaderScalesAheadFromTheStoredHistory(t *testing.T) {
	t.Parallel()
	options := kind.cluster(quick, "garbagecollector")
	options.APIServer.Flags = []string{"--enable-admission-plugins=OwnerReferencesPermissionEnforcement"}
	s := newSpace(t, clustertest.Start(t, options))
	histories := must(loadhistory.NewClient(s.Config))(s)
	s.Adapter.SetExternal(s.name, "queue", resource.MustParse("2"))
	s.autoscale(s.deployment("web", 2, nil), fixture.External("queue", fixture.Average("1")))
	hpa := must(s.hpas.Get(t.Context(), "web", metav1.GetOptions{}))(s)
	subject := loadhistory.SubjectOf(hpa)
	lookAhead := func() { s.kubectl("annotate", kind.shortName, "web", annotations.LookAheadSeconds+"=900") }

	if !kind.hasChart() {
		t.Log("The manager has neither the role nor the CRD.")
		lookAhead()
		s.event("LoadHistoryNotStored")
		inMemory := func(d *hpav2.ScaleDecision) bool { return strings.Contains(d.Message, "in memory only") }
		expect(s, "web", inMemory, true)
		s.kubectl("annotate", kind.shortName, "web", annotations.LookAheadSeconds+"-")
		expect(s, "web", inMemory, false)
		clustertest.Must(t, s.InstallLoadHistory(t.Context()))
	}

	t.Log("A backup is restored, without owners. Its load rises each day, ten minutes from now.")
	backup := subject.Encode(pastload.Of(hpa, 7*pastload.Day, pastload.DailyBurst(2000, 6000, 10*time.Minute)))
	backup.OwnerReferences = nil
	must(histories.Save(t.Context(), backup))(s)
	lookAhead()
	s.expectAhead()
	clustertest.Eventually(t, func() error {
		if !subject.Owns(must(histories.Get(t.Context(), subject))(s)) {
			return errors.New("the controller has not saved the history as the HPA's")
		}
		return nil
	})

	t.Log("The next leader has only what that one saved.")
	s.controller().Kill()
	s.kubectl("scale", "deployment", "web", "--replicas=2")
	hpa = must(s.hpas.Get(t.Context(), "web", metav1.GetOptions{}))(s)
	hpa.Status.LastScaleDecision = nil
	must(s.hpas.UpdateStatus(t.Context(), hpa, metav1.UpdateOptions{}))(s)
	clustertest.Must(t, s.controller().Restart(t.Context()))
	s.expectAhead()
	s.expectOutput(kind.shortName+"-web   deployment.apps/web", "get", "loadhistories")

	t.Log("The history goes with its HPA.")
	if kind.hasChart() {
		// The garbage collector would take up to 30 s to discover the chart's kinds.
		clustertest.Must(t, s.Manager.Restart(t.Context()))
	}
	s.kubectl("delete", kind.shortName, "web")
	clustertest.Eventually(t, func() error {
		if left := must(histories.Get(t.Context(), subject))(s); left != nil {
			return fmt.Errorf("%s is left", left.Name)
		}
		return nil
	})
}

func TestMissingCRDIsToldFromAMissingHistory(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	subject := loadhistory.SubjectOf(&hpav2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "web"}})
	// Of the shared clusters, only the chart's has the CRD.
	want := loadhistory.ErrNotInstalled
	if kind.hasChart() {
		want = nil
	}
	if object, err := must(loadhistory.NewClient(s.Config))(s).Get(t.Context(), subject); object != nil || !errors.Is(err, want) {
		t.Errorf("got %v and the error %v, want the error %v", object, err, want)
	}
}
