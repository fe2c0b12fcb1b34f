package sources

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"syscall"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
)

// pageTimeout ends the reading of one page. No sync waits for that long.
const pageTimeout = 5 * time.Second

var errFirstSample = errors.New("a counter's rate takes two samples")

// NewTransport returns what reaches pods: with no proxy and no compression, and one connection for each page.
func NewTransport() http.RoundTripper {
	return &http.Transport{
		DialContext: (&net.Dialer{Timeout: pageTimeout}).DialContext, DisableCompression: true, IdleConnTimeout: 90 * time.Second,
		MaxIdleConnsPerHost: source.MaxEntries, MaxResponseHeaderBytes: maxLineBytes, WriteBufferSize: 512,
	}
}

// scrape is one reading of a page. It is immutable once it has ended.
type scrape struct {
	sent, answered time.Time
	page           *page
	err            error
	ended          chan struct{}
}

// startScrape calls the transport itself, so no redirect is followed. The scrape outlasts its sync, so that a slow page is of use to the next.
func startScrape(transport http.RoundTripper, address netip.AddrPort, wanted *source.Pods) *scrape {
	s := &scrape{sent: time.Now(), ended: make(chan struct{})}
	go func() {
		defer close(s.ended)
		ctx, cancel := context.WithTimeout(context.Background(), pageTimeout)
		defer cancel()
		s.page, s.err = s.run(ctx, transport, "http://"+address.String()+wanted.Path, wanted)
	}()
	return s
}

func (s *scrape) run(ctx context.Context, transport http.RoundTripper, url string, wanted *source.Pods) (*page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"text/plain;version=0.0.4"}, "User-Agent": {"kube-hpa"}}
	response, err := transport.RoundTrip(request)
	if s.answered = time.Now(); err != nil {
		return nil, causeOf(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("its page answers with the status %d, and only 200 is read", response.StatusCode)
	}
	return readPage(response.Body, response.Header.Get("Content-Type"), wanted)
}

// causeOf has words of its own, since those of the HTTP library can quote the answer.
func causeOf(err error) error {
	failure, isNetwork := errors.AsType[net.Error](err)
	if isNetwork && failure.Timeout() {
		return fmt.Errorf("no answer within %s: it is overloaded, or a NetworkPolicy keeps the controller out", pageTimeout)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return errors.New("its answer is cut off, or is not plain HTTP")
}

// pod is what is known of one pod's series.
type pod struct {
	address netip.AddrPort
	// running is nil unless a scrape has yet to be taken. last is the latest that had a page.
	running, last *scrape
	// slow is set if the last scrape took longer than a sync waits.
	slow bool

	// value is the latest, unless there is an err. usual is its recent average, once there has been a value.
	value, usual float64
	samples      int
	err          error
}

// take uses the running scrape, if it has ended.
func (p *pod) take(patience time.Duration) {
	s := p.running
	if s == nil {
		return
	}
	select {
	case <-s.ended:
	default:
		p.slow = true
		return
	}
	p.running, p.slow, p.err = nil, s.answered.Sub(s.sent) > patience, s.err
	if s.err != nil {
		return
	}
	switch earlier := p.last; {
	case !s.page.counts:
		p.value = s.page.sum()
	case earlier == nil:
		p.err = errFirstSample
	default:
		// A page is from some moment between these two times. The longer interval never makes a peak out of a delay.
		p.value = s.page.increaseSince(earlier.page) / max(s.sent.Sub(earlier.sent), s.answered.Sub(earlier.answered)).Seconds()
	}
	p.last = s
}
