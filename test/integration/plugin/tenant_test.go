package plugin

import (
	"fmt"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/check"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

// tenant returns the flags of a user who may only get and list the resources of these groups, in this namespace alone.
func (s *space) tenant(name string, groups ...string) []string {
	meta, rbac := metav1.ObjectMeta{Name: name}, shared.Client.RbacV1()
	must(rbac.Roles(s.name).Create(s.t.Context(), &rbacv1.Role{
		ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: []string{"get", "list"}, APIGroups: append(groups, "autoscaling"), Resources: []string{"*"}}},
	}, metav1.CreateOptions{}))(s.t)
	must(rbac.RoleBindings(s.name).Create(s.t.Context(), &rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name}},
	}, metav1.CreateOptions{}))(s.t)
	awaitAccess(s.t, "yes", "list", "hpa", "-n", s.name, "--as", name)
	return []string{"-n", s.name, "--as", name}
}

// awaitAccess waits for an answer of kubectl auth can-i. Each API server has a cache of roles of its own.
func awaitAccess(t testing.TB, answer string, question ...string) {
	clustertest.Eventually(t, func() error {
		if r := run(t, nil, append([]string{"kubectl", "auth", "can-i"}, question...)...); !strings.HasPrefix(r.stdout, answer) {
			return fmt.Errorf("can-i %s: want %s, got %+v", question, answer, r)
		}
		return nil
	})
}

func TestATenantOfOneNamespace(t *testing.T) {
	s := newSpace(t)
	s.web(2, "100m")
	s.pods(1, "100m", unowned)
	s.autoscale(fixture.CPU(50), bounds(1, 2), trueCondition(autoscalingv2.ScalingLimited, "TooManyReplicas"))
	for _, c := range []struct {
		user   string
		groups []string
		// unread is in the note on what the user may not read.
		unread, codes, why string
	}{
		{"all", []string{"", "apps", "metrics.k8s.io"}, "", "UnownedPods AtMaxReplicas", "cpu Resource 100% 50% 6 "},
		{"no-metrics", []string{"", "apps"}, "cannot read metrics: ", "AtMaxReplicas", "Counted: pod-1, pod-2"},
		{"no-pods", []string{"apps", "metrics.k8s.io"}, "cannot read pods: ", "AtMaxReplicas", "could not read enough to decide"},
		{"only-hpas", nil, "cannot read a target: ", "AtMaxReplicas", "ScalingLimited: True, TooManyReplicas"},
	} {
		flags := s.tenant(c.user, c.groups...)
		t.Run(c.user, func(t *testing.T) {
			checked, explained := kubectlHPA(t, append(flags, "check", "-o", "json")...), kubectlHPA(t, append(flags, "why", "web")...)
			var codes []string
			for _, f := range decode[check.Report](t, checked).Findings {
				codes = append(codes, string(f.Code))
			}
			if got := strings.Join(codes, " "); got != c.codes || checked.exit != 1 || explained.exit != 0 {
				t.Errorf("want %s, got %+v and %+v", c.codes, checked, explained)
			}
			wantText(t, words(explained), c.why)
			for _, r := range []result{checked, explained} {
				if !strings.Contains(r.stderr, c.unread) || c.unread == "" && r.stderr != "" {
					t.Errorf("want the note %q, got %q", c.unread, r.stderr)
				}
			}
		})
	}
}

func TestAPartialCheckDoesNotPass(t *testing.T) {
	s := newSpace(t)
	s.web(2, "50m")
	s.autoscale(fixture.CPU(50))
	flags := s.tenant("tenant", "", "apps", "metrics.k8s.io")
	if r := kubectlHPA(t, append(flags, "check")...); r != (result{stdout: "No findings in 1 HPA.\n"}) {
		t.Errorf("in the namespace: %+v", r)
	}
	r := kubectlHPA(t, append(flags, "check", "-A")...)
	wantText(t, r.stderr+r.stdout, "only namespace "+s.name+" is covered", "No findings in 1 HPA, as far as they could be read")
	if r.exit != 2 {
		t.Errorf("with -A: %+v", r)
	}
}

func TestOneMissingRightIsOneNote(t *testing.T) {
	s := newSpace(t)
	for _, name := range []string{"a", "b", "c"} {
		s.autoscale(fixture.CPU(50), named(name, name))
	}
	if r := kubectlHPA(t, append(s.tenant("only-hpas"), "check")...); strings.Count(r.stderr, "cannot read a target") != 1 {
		t.Errorf("got %+v", r)
	}
}
