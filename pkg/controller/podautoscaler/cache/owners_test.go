package cache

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

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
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
	case "panics":
		panic("in a read")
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

// ownersOn returns a cache in front of the server, whose pool runs until the test ends.
func ownersOn(t *testing.T, s *server) *Owners {
	apps := schema.GroupVersion{Group: "apps", Version: "v1"}
	mapper := meta.NewDefaultRESTMapper([]schema.GroupVersion{apps})
	mapper.Add(apps.WithKind("ReplicaSet"), meta.RESTScopeNamespace)
	mapper.Add(apps.WithKind("PodSet"), meta.RESTScopeNamespace)
	pool := throttle.NewPool(throttle.Limits{Rate: throttle.NewRate(0, 0), Slots: 12, Timeout: time.Minute})
	go pool.Run(t.Context())
	return newOwners(t.Context(), func(string, observe.Ref) ([]observe.Ref, bool) { return nil, false }, fixedKinds{mapper}, s, pool)
}

type fixedKinds struct{ meta.RESTMapper }

func (fixedKinds) Reset() {}

func owns(o *Owners, shape observe.Shape, refs ...metav1.OwnerReference) decision.Ownership {
	walker := observe.Walker{Owners: o, Namespace: "shop", Deadline: time.Now().Add(time.Second)}
	return walker.Owns(context.Background(), &observe.Scale{UID: "target", Kind: &observe.Kind{Shape: shape}}, observe.Refs(refs))
}

func TestReadsInTenMinutesOfSyncs(t *testing.T) {
	for name, c := range map[string]struct {
		shape observe.Shape
		ref   metav1.OwnerReference
		want  decision.Ownership
		reads int32
	}{
		"a ReplicaSet that the cache lacks": {observe.ThroughReplicaSet, reference("ReplicaSet", "new"), decision.Owned, 10},
		"a deleted ReplicaSet":              {observe.ThroughReplicaSet, reference("ReplicaSet", "gone"), decision.NotOwned, 1},
		"another kind under a Deployment":   {observe.ThroughReplicaSet, reference("PodSet", "set"), decision.NotOwned, 0},
		"anything under a StatefulSet":      {observe.Direct, reference("ReplicaSet", "new"), decision.NotOwned, 0},
		"a custom owner":                    {observe.AnyChain, reference("PodSet", "set"), decision.Owned, 10},
		"an unreadable owner":               {observe.AnyChain, reference("PodSet", "broken"), decision.Unknown, 40},
		"a read that panics":                {observe.AnyChain, reference("PodSet", "panics"), decision.Unknown, 40},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &server{}
				o := ownersOn(t, s)
				for range 40 {
					for range 100 {
						if got := owns(o, c.shape, c.ref); got != c.want {
							t.Fatalf("got %d, want %d", got, c.want)
						}
					}
					time.Sleep(15*time.Second + time.Millisecond)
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
		o, began := ownersOn(t, s), time.Now()
		if got := owns(o, observe.AnyChain, reference("PodSet", "set")); got != decision.Unknown || time.Since(began) != time.Second {
			t.Errorf("got %d after %s", got, time.Since(began))
		}
		time.Sleep(5 * time.Second)
		if got := owns(o, observe.AnyChain, reference("PodSet", "set")); got != decision.Owned || s.reads.Load() != 1 {
			t.Errorf("got %d after %d reads", got, s.reads.Load())
		}
	})
}

func TestReadsThatPiledUpDoNotDelayALaterOneForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o := ownersOn(t, &server{delay: 500 * time.Millisecond})
		for i := range 1000 {
			go owns(o, observe.ThroughReplicaSet, reference("ReplicaSet", fmt.Sprint(i)))
		}
		time.Sleep(maxQueueTime + time.Second)
		if got := owns(o, observe.AnyChain, reference("PodSet", "set")); got != decision.Owned {
			t.Errorf("got %d", got)
		}
	})
}

func TestReferencesCannotGrowTheCacheWithoutBound(t *testing.T) {
	s := &server{}
	o := ownersOn(t, s)
	var many []metav1.OwnerReference
	for i := range maxCachedOwners + 100 {
		ref := reference("PodSet", fmt.Sprint(i))
		owns(o, observe.AnyChain, ref)
		ref.Controller = nil
		many = append(many, ref)
	}
	if len(o.reads.Keys()) != maxCachedOwners {
		t.Errorf("the cache holds %d owners", len(o.reads.Keys()))
	}
	if kept := len(observe.Refs(many)); kept != 16 {
		t.Errorf("%d references of one object are kept", kept)
	}
	if kept := observe.Refs([]metav1.OwnerReference{reference("PodSet", strings.Repeat("x", 600))}); len(kept) > 0 {
		t.Error("an overlong reference is kept")
	}
}
