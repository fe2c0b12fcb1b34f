package incluster

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/test/pastload"
)

func TestWhyLooksAheadAsTheControllerDoes(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.web(2, "2")
	s.apply(onQueue(custom, atOnce))
	hpa := must(must(customkind.NewClient(s.Config))(t).HorizontalPodAutoscalers(s.name).Get(t.Context(), "web", metav1.GetOptions{}))(t)
	loads := pastload.Of(hpa, 7*pastload.Day, pastload.DailyBurst(2000, 6000, 10*time.Minute))
	must(must(loadhistory.NewClient(s.Config))(t).Save(t.Context(), loadhistory.SubjectOf(hpa).Encode(loads)))(t)
	s.kubectl("annotate", "khpa", "web", annotations.LookAheadSeconds+"=900")
	s.expect(decision, "LookAhead")

	s.kubectl("create", "rolebinding", "view", "--clusterrole=view", "--user=viewer")
	s.grant("viewer", "external.metrics.k8s.io", "*")
	s.expect([]string{"get", "loadhistories", "--as=viewer"}, "khpa-web deployment.apps/web")
	desired := s.kubectl(get("khpa/web", "{.status.lastScaleDecision.desiredReplicas}")...)
	wantText(t, s.plugin("", "why", "web", "--fresh", "--as=viewer", "--output=yaml"), "reason: LookAhead", "desiredReplicas: "+desired+"\n", "!Warning")
}

func TestSchemaRefusesAHistoryThatCouldNotBeDecoded(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	const history = "apiVersion: autoscaling.kube-hpa.io/v1\nkind: LoadHistory\nmetadata: {name: khpa-web}\n"
	s.apply(history + "format: 1\nsaveTime: '2027-01-02T10:00:00Z'")
	for field, bad := range map[string]string{
		"format":   "format: 99999999999",
		"saveTime": "format: 1\nsaveTime: '2027-01-02t10:00:00z'",
		"data":     "format: 1\nloads: [{metric: Resource/cpu, data: no base64}]",
	} {
		if _, err := s.try(history+bad, "apply", "--server-side", "--filename=-"); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("want a refusal of %s, got %v", field, err)
		}
	}
}

func TestWhoMayTouchALoadHistory(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	s.kubectl("create", "rolebinding", "view", "--clusterrole=view", "--user=view")
	s.kubectl("create", "rolebinding", "edit", "--clusterrole=edit", "--user=edit")
	for user, want := range map[string]string{"view": "get list watch", "edit": "get list watch delete", controllerUser: "get create update delete"} {
		s.expectAllowed(user, s.name, historyv1.Resource.Group, historyv1.Resource.Resource, want)
	}
}
