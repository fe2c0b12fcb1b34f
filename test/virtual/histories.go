package virtual

import (
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
)

// The requests for load histories that reach Cluster.Intercept.
const (
	ReadHistory  Verb = "read history"
	WriteHistory Verb = "write history"
)

// InstallLoadHistory begins to serve the kind LoadHistory, and returns its objects.
func (s *Server) InstallLoadHistory() *Store[*historyv1.LoadHistory] {
	h := histories{s.cluster, newStore[*historyv1.LoadHistory](s.cluster.version, &historyv1.LoadHistoryList{})}
	path := "/apis/" + historyv1.SchemeGroupVersion.String() + "/namespaces/{namespace}/loadhistories"
	s.HandleFunc("GET "+path+"/{name}", JSON(h.get))
	s.HandleFunc("POST "+path, JSON(h.write))
	s.HandleFunc("PUT "+path+"/{name}", JSON(h.write))
	return h.objects
}

type histories struct {
	cluster *Cluster
	objects *Store[*historyv1.LoadHistory]
}

func (h histories) get(r *http.Request) (*historyv1.LoadHistory, error) {
	name := r.PathValue("name")
	if err := h.cluster.Intercept(r.Context(), ReadHistory, name); err != nil {
		return nil, err
	}
	if stored := h.objects.Get(r.PathValue("namespace"), name); stored != nil {
		return stored, nil
	}
	return nil, apierrors.NewNotFound(historyv1.Resource, name)
}

func (h histories) write(r *http.Request) (*historyv1.LoadHistory, error) {
	sent := body[historyv1.LoadHistory](r)
	if err := h.cluster.Intercept(r.Context(), WriteHistory, sent.Name); err != nil {
		return nil, err
	}
	h.cluster.writes.Lock()
	defer h.cluster.writes.Unlock()
	stored, creates := h.objects.Peek(sent.Namespace, sent.Name), r.Method == http.MethodPost
	switch {
	case creates && stored != nil:
		return nil, apierrors.NewAlreadyExists(historyv1.Resource, sent.Name)
	case !creates && stored == nil:
		return nil, apierrors.NewNotFound(historyv1.Resource, sent.Name)
	case !creates && checkPreconditions(stored, sent) != nil:
		return nil, apierrors.NewConflict(historyv1.Resource, sent.Name, errModified)
	}
	h.objects.Put(sent)
	return sent, nil
}
