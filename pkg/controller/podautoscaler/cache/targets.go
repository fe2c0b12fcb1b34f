package cache

import (
	"cmp"
	"context"
	"errors"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Targets finds the scales of targets. It watches the four built-in kinds, and each kind from a CRD that an HPA points at.
// It reads the scale subresource of any other target, and of one whose kind cannot be watched.
type Targets struct {
	// ctx and running are for the informers, which come and go with HPAs and CRDs.
	ctx     context.Context
	running *sync.WaitGroup
	sources Sources
	reads   *throttle.Pool
	claims  *Claims
	// watchCRDs starts the informer of CRDs, which a cluster without custom targets has no use for.
	watchCRDs func()

	// Kinds in these maps are in lower case.
	mu          sync.RWMutex
	watches     map[schema.GroupKind]*kindWatch
	definitions map[schema.GroupKind]*definition
	claimed     map[schema.GroupKind]int
	// nextSynced is closed, and replaced, when a watch has listed its kind.
	nextSynced chan struct{}
}

// Cursor is the newest version of a target that one HPA has read live or written. The zero value is none.
// It keeps the HPA from deciding on a cache that is older than its own last write.
type Cursor struct {
	ResourceVersion string
	// Unconfirmed is set from a write that may have been applied until the target has been read live.
	Unconfirmed bool
}

func newTargets(ctx context.Context, running *sync.WaitGroup, sources Sources, reads *throttle.Pool, claims *Claims) *Targets {
	t := &Targets{
		ctx: ctx, running: running, sources: sources, reads: reads, claims: claims, nextSynced: make(chan struct{}),
		watches: map[schema.GroupKind]*kindWatch{}, definitions: map[schema.GroupKind]*definition{}, claimed: map[schema.GroupKind]int{},
	}
	t.watchCRDs = sync.OnceFunc(func() {
		NewInformer(sources.CRDs, &apiextensionsv1.CustomResourceDefinition{}, trimCRD, t.crdChanged).Start(ctx, running)
	})
	return t
}

func (t *Targets) startBuiltins() {
	t.mu.Lock()
	defer t.mu.Unlock()
	startBuiltin(t, observe.Deployment, t.sources.Deployments, &appsv1.Deployment{})
	startBuiltin(t, observe.ReplicaSet, t.sources.ReplicaSets, &appsv1.ReplicaSet{})
	startBuiltin(t, observe.StatefulSet, t.sources.StatefulSets, &appsv1.StatefulSet{})
	startBuiltin(t, observe.ReplicationController, t.sources.ReplicationControllers, &corev1.ReplicationController{})
}

func startBuiltin[T runtime.Object](t *Targets, kind *observe.Kind, source toolscache.ListerWatcher, example T) {
	t.watches[observe.Lower(kind.GroupKind)] = startWatch(t, kind, source, example, func(w T) *observe.Scale { return observe.FromWorkload(w) })
}

func (t *Targets) waitForBuiltins(ctx context.Context) bool {
	for kind := range observe.BuiltinKinds {
		w, _ := t.watchOf(kind)
		select {
		case <-w.informer.Synced().Done():
		case <-w.listFailed:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (t *Targets) watchOf(kind schema.GroupKind) (w *kindWatch, nextSynced <-chan struct{}) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.watches[kind], t.nextSynced
}

func (t *Targets) watchSynced() {
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.nextSynced)
	t.nextSynced = make(chan struct{})
}

// Watched reports whether a change to the target would be seen without a read.
func (t *Targets) Watched(key observe.Key) bool {
	w, _ := t.watchOf(key.Kind)
	return w.usable()
}

// cached returns the target's scale if an informer has it, and whether its kind is watched.
func (t *Targets) cached(key observe.Key) (scale *observe.Scale, watched bool) {
	if w, _ := t.watchOf(key.Kind); w.usable() {
		return complete(w.informer.Get(key.Namespace, key.Name)), true
	}
	return nil, false
}

// ownersOf answers for an owner that is cached. Another UID under its name is no answer, since the cache may be behind.
func (t *Targets) ownersOf(namespace string, owner observe.Ref) ([]observe.Ref, bool) {
	if s, _ := t.cached(observe.Key{Namespace: namespace, Name: owner.Name, Kind: observe.Lower(owner.Kind())}); s != nil && s.UID == owner.UID {
		return s.Owners, true
	}
	return nil, false
}

// Read returns the target from an informer, or from the API server if no informer has it or that is behind the cursor.
func (t *Targets) Read(ctx context.Context, claim *observe.Claim, cursor *Cursor, priority throttle.Priority) (observe.Target, error) {
	scale, err := t.find(ctx, claim, cursor, priority)
	if err != nil {
		if ctx.Err() == nil {
			t.claims.targetUnreadable(claim, err)
		}
		return observe.Target{}, err
	}
	return t.claims.targetRead(claim.Target, scale), nil
}

func (t *Targets) find(ctx context.Context, claim *observe.Claim, cursor *Cursor, priority throttle.Priority) (scale *observe.Scale, err error) {
	for {
		_, nextSynced := t.watchOf(claim.Target.Kind)
		if s, _ := t.cached(claim.Target); s != nil && s.Kind.Spelled(claim.Ref.Kind) && !cursor.Unconfirmed && !Behind(s.ResourceVersion, cursor.ResourceVersion) {
			return s, nil
		}
		// When a watch has listed its kind, the reads that still wait look in the cache again.
		request := throttle.Request{Namespace: claim.Target.Namespace, Priority: priority, Cancel: nextSynced}
		err = t.reads.Do(ctx, request, func(ctx context.Context) (err error) {
			scale, err = t.readLive(ctx, claim)
			return err
		})
		if err == nil {
			*cursor = Cursor{ResourceVersion: scale.ResourceVersion}
		}
		if !errors.Is(err, throttle.ErrNotSent) || ctx.Err() != nil {
			return scale, err
		}
	}
}

func (t *Targets) readLive(ctx context.Context, claim *observe.Claim) (*observe.Scale, error) {
	kinds, err := claim.Kinds(t.sources.Mapper)
	for _, kind := range kinds {
		s, readErr := t.sources.Scales.Scales(claim.Target.Namespace).Get(ctx, kind.Resource, claim.Target.Name, metav1.GetOptions{})
		if readErr == nil {
			return observe.FromSubresource(kind, s), nil
		}
		err = cmp.Or(err, readErr)
	}
	return nil, cmp.Or(err, errors.New("the target's kind is not served"))
}
