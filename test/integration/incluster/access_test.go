package incluster

import (
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const controllerUser = "system:serviceaccount:kube-hpa:kube-hpa"

var verbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// allowed returns the verbs that a user has on a resource, which may name a subresource.
func (s space) allowed(user, namespace, group, resource string) string {
	resource, subresource, _ := strings.Cut(resource, "/")
	var allowed []string
	for _, verb := range verbs {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               user,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Group: group, Resource: resource, Subresource: subresource},
		}}
		if must(s.Client.AuthorizationV1().SubjectAccessReviews().Create(s.Context(), review, metav1.CreateOptions{}))(s.T).Status.Allowed {
			allowed = append(allowed, verb)
		}
	}
	return strings.Join(allowed, " ")
}

// grant lets a user read a resource in the namespace, and waits until the API server has learned of it.
func (s space) grant(user, group, resource string) {
	s.Helper()
	s.kubectl("create", "role", user, "--verb=get,list", "--resource="+resource+"."+group)
	s.kubectl("create", "rolebinding", user, "--role="+user, "--user="+user)
	s.expectAllowed(user, s.name, group, resource, "get list")
}

func (s space) expectAllowed(user, namespace, group, resource, want string) {
	s.Helper()
	clustertest.Eventually(s.T, func() error {
		if got := s.allowed(user, namespace, group, resource); got != want {
			return fmt.Errorf("on %s in %s, %s may %q, want %q", resource, namespace, user, got, want)
		}
		return nil
	})
}

func TestControllerHasLeastPrivilege(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	for _, c := range []struct{ group, resource, want string }{
		{"", "secrets", ""},
		{"", "configmaps", ""},
		{"", "pods", "list watch"},
		{"apps", "deployments", "list watch"},
		{"autoscaling", customkind.Plural, "get list watch"},
		{"admissionregistration.k8s.io", "mutatingwebhookconfigurations", ""},
		{customkind.Group, customkind.Plural, "get list watch"},
		{"example.com", "widgets", ""},
		{"example.com", "widgets/scale", "get update"},
	} {
		for _, namespace := range []string{s.name, "kube-system", "kube-hpa"} {
			s.expectAllowed(controllerUser, namespace, c.group, c.resource, c.want)
		}
	}
}

func TestUserRolesCoverBothKindsAlike(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	for _, role := range []string{"view", "edit", "admin"} {
		s.kubectl("create", "rolebinding", role, "--clusterrole="+role, "--user="+role)
		for _, resource := range []string{customkind.Plural, customkind.Plural + "/status"} {
			clustertest.Eventually(t, func() error {
				want, got := s.allowed(role, s.name, "autoscaling", resource), s.allowed(role, s.name, customkind.Group, resource)
				if got != want || got == "" {
					return fmt.Errorf("%s may %q on %s, and %q on the native kind", role, got, resource, want)
				}
				return nil
			})
		}
	}
}

func TestHPANamesTheMissingPermission(t *testing.T) {
	t.Parallel()
	s := newSpace(t, shared)
	group := s.name + ".example.com"
	// create returns the reference that a dependent of the object has.
	create := func(kind string, owners ...metav1.OwnerReference) metav1.OwnerReference {
		k := fixture.CustomKind(group, kind)
		clustertest.Must(t, k.Install(t.Context(), s.Config))
		objects := dynamic.NewForConfigOrDie(s.Config).Resource(k.Resource()).Namespace(s.name)
		return *metav1.NewControllerRef(must(objects.Create(t.Context(), k.New("web", 1, "app=web", owners...), metav1.CreateOptions{}))(t), k.GroupVersionKind)
	}
	set := create("PodSet", create("Pool"))
	s.apply(fmt.Sprintf(`---
{apiVersion: v1, kind: Pod, spec: {containers: [{name: app, image: app}]}, metadata: {name: web, labels: {app: web},
  ownerReferences: [{apiVersion: %s, kind: PodSet, name: web, uid: %s, controller: true}]}}`, set.APIVersion, set.UID))
	s.apply(manifest(custom, "web", "scaleTargetRef: {apiVersion: "+group+"/v1, kind: Pool, name: web}", "minReplicas: 2", upToFifty, "selectionStrategy: OwnerReferences"))

	t.Log("It scales a kind that it may not read.")
	s.expect(get("pools."+group+"/web", "<{.spec.replicas}>"), "<2>")
	s.expect(decision, "permission to list podsets."+group)

	s.kubectl("create", "clusterrole", group, "--verb=list,watch", "--resource=podsets."+group)
	s.kubectl("label", "clusterrole", group, "kube-hpa.io/aggregate-to-controller=true")
	s.expect(get("khpa/web", "{.status.lastScaleDecision.pods['matched', 'notOwned', 'unknownOwner']}"), "1 0 0")
}
