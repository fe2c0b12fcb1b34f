package ownership

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
)

// server has an object for every name but "gone". It belongs to the target, and its UID is its name.
type server struct {
	dynamic.NamespaceableResourceInterface
	reads atomic.Int32
	delay time.Duration
}

func (s *server) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return s
}
func (s *server) Namespace(string) dynamic.ResourceInterface { return s }

func (s *server) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	s.reads.Add(1)
	time.Sleep(s.delay)
	switch name := strings.TrimPrefix(options.FieldSelector, "metadata.name="); name {
	case "broken":
		return nil, errors.New("broken")
	case "gone":
		return &unstructured.UnstructuredList{}, nil
	default:
		var item unstructured.Unstructured
		item.SetUID(types.UID(name))
		item.SetOwnerReferences([]metav1.OwnerReference{reference("Deployment", "target")})
		return &unstructured.UnstructuredList{Items: []unstructured.Unstructured{item}}, nil
	}
}

func reference(kind, name string) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: "apps/v1", Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)}
}

func newOwners(s *server) *Owners {
	apps := schema.GroupVersion{Group: "apps", Version: "v1"}
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{apps})
	mapper.Add(apps.WithKind("ReplicaSet"), meta.RESTScopeNamespace)
	mapper.Add(apps.WithKind("PodSet"), meta.RESTScopeNamespace)
	return NewOwners(func(string, Ref) ([]Ref, bool) { return nil, false }, mapper, s)
}

func owns(o *Owners, shape Shape, refs ...metav1.OwnerReference) decision.Ownership {
	return o.Walker("shop", time.Second).Owns(context.Background(), Target{UID: "target", Shape: shape}, Refs(refs))
}

func TestReadsInTenMinutesOfSyncs(t *testing.T) {
	for name, c := range map[string]struct {
		shape Shape
		ref   metav1.OwnerReference
		want  decision.Ownership
		reads int32
	}{
		"a ReplicaSet that the cache lacks": {ThroughReplicaSet, reference("ReplicaSet", "new"), decision.Owned, 10},
		"a deleted ReplicaSet":              {ThroughReplicaSet, reference("ReplicaSet", "gone"), decision.NotOwned, 1},
		"another kind under a Deployment":   {ThroughReplicaSet, reference("PodSet", "set"), decision.NotOwned, 0},
		"anything under a StatefulSet":      {Direct, reference("ReplicaSet", "new"), decision.NotOwned, 0},
		"a custom owner":                    {AnyChain, reference("PodSet", "set"), decision.Owned, 10},
		"an unreadable owner":               {AnyChain, reference("PodSet", "broken"), decision.Unknown, 40},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &server{}
				o := newOwners(s)
				for range 40 {
					for range 100 {
						if got := owns(o, c.shape, c.ref); got != c.want {
							t.Fatalf("got %d, want %d", got, c.want)
						}
					}
					time.Sleep(15 * time.Second)
				}
				if s.reads.Load() != c.reads {
					t.Errorf("%d reads, want %d", s.reads.Load(), c.reads)
				}
			})
		})
	}
}

func TestSlowReadIsUnknownNowAndKnownLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{delay: 3 * time.Second}
		o, began := newOwners(s), time.Now()
		if got := owns(o, AnyChain, reference("PodSet", "set")); got != decision.Unknown || time.Since(began) != time.Second {
			t.Errorf("got %d after %s", got, time.Since(began))
		}
		time.Sleep(5 * time.Second)
		if got := owns(o, AnyChain, reference("PodSet", "set")); got != decision.Owned || s.reads.Load() != 1 {
			t.Errorf("got %d after %d reads", got, s.reads.Load())
		}
	})
}

func TestReferencesCannotGrowTheCacheWithoutBound(t *testing.T) {
	s := &server{}
	o := newOwners(s)
	var many []metav1.OwnerReference
	for i := range cacheSize + 100 {
		ref := reference("PodSet", fmt.Sprint(i))
		owns(o, AnyChain, ref)
		ref.Controller = nil
		many = append(many, ref)
	}
	if o.reads.Len() != cacheSize {
		t.Errorf("the cache holds %d owners", o.reads.Len())
	}
	if kept := len(Refs(many)); kept != maxRefs {
		t.Errorf("%d references of one object are kept", kept)
	}
	if kept := Refs([]metav1.OwnerReference{reference("PodSet", strings.Repeat("x", maxRefLength))}); len(kept) > 0 {
		t.Error("an overlong reference is kept")
	}
}
