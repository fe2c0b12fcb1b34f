package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/source"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/steady"
)

const (
	// patience is how long a sync waits for the pages that were quick before. The others count from the sync after they arrive.
	patience = 300 * time.Millisecond
	// leastInterval keeps a sync that follows another at once, as after an edit, from taking a rate over a moment.
	leastInterval = 500 * time.Millisecond
)

var errNotYet = errors.New("it has not answered yet")

// pods reads one metric from the pages of a target's pods.
type pods struct {
	transport http.RoundTripper
	wanted    *source.Pods
	byName    map[string]*pod
	total     steady.Average
	// reading is the last, which was made at that time.
	reading decision.Reading
	at      time.Time
}

func (s *pods) Read(ctx context.Context, q *observe.Query, _ *decision.Metric) (decision.Reading, error) {
	if time.Since(s.at) < leastInterval {
		return s.reading, nil
	}
	first := len(s.byName) == 0
	s.scrape(ctx, q.Owned)
	// Rather than fail, the first sync waits for what the next would have.
	for began := time.Now(); first && s.awaitsAll() && time.Since(began) < pageTimeout && ctx.Err() == nil; {
		select {
		case <-time.After(leastInterval):
			s.scrape(ctx, q.Owned)
		case <-ctx.Done():
		}
	}
	s.reading = s.read(q)
	return s.reading, ctx.Err()
}

func (s *pods) awaitsAll() (awaits bool) {
	for _, p := range s.byName {
		if p.err == nil {
			return false
		}
		awaits = awaits || errors.Is(p.err, errFirstSample) || errors.Is(p.err, errNotYet)
	}
	return awaits
}

// scrape asks each pod that is not being asked, and forgets those that are gone.
func (s *pods) scrape(ctx context.Context, owned []*observe.Pod) {
	s.at = time.Now()
	known := s.byName
	s.byName = make(map[string]*pod, len(owned))
	var awaited []*scrape
	for _, o := range owned {
		if o.Phase != corev1.PodRunning {
			continue
		}
		address, err := o.Address.Of(s.wanted.Port)
		p := known[o.Name]
		if p == nil || p.address != address || err != nil {
			p = &pod{address: address, err: cmp.Or(err, errNotYet)}
		}
		s.byName[o.Name] = p
		if p.take(patience); err == nil && p.running == nil {
			if p.running = startScrape(s.transport, address, s.wanted); !p.slow {
				awaited = append(awaited, p.running)
			}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, scrape := range awaited {
		select {
		case <-scrape.ended:
		case <-ctx.Done():
		}
	}
	for _, p := range s.byName {
		p.take(patience)
	}
}

// read shares the steady total among the pods, by what each has had of late. The pods' own averages would
// count the same load twice after a scale-up.
func (s *pods) read(q *observe.Query) decision.Reading {
	sampled, failures := s.sort(q)
	if len(sampled) == 0 {
		return decision.Reading{Absent: cmp.Or(failures.String(), "no running pod of the target has a sample yet")}
	}
	var total, usual float64
	span, ofEvents := steady.OfGauges, true
	for _, name := range sampled {
		total += s.byName[name].value
		page := s.byName[name].last.page
		if ofEvents = ofEvents && page.countsEvents(); page.counts {
			span = steady.OfRates
		}
	}
	run := s.total.Add(s.at, total, span)
	for _, name := range sampled {
		p := s.byName[name]
		p.samples = min(p.samples+1, run.Samples)
		p.usual += (p.value - p.usual) / float64(p.samples)
		usual += p.usual
	}
	reading := decision.Reading{Samples: make(map[string]decision.Sample, len(sampled)), Note: failures.String()}
	if ofEvents {
		reading.MarginPercent = run.MarginPercent()
	}
	for _, name := range sampled {
		share := 1 / float64(len(sampled))
		if usual > 0 {
			share = s.byName[name].usual / usual
		}
		reading.Samples[name] = decision.Sample{Value: milli(run.Mean() * share)}
	}
	return reading
}

// sort returns the pods that have a sample, and why the ready ones among the others have none. A pod that knows the metric
// and has no matching series has had no such request yet, unless no pod has one: then the selector is likely wrong.
func (s *pods) sort(q *observe.Query) (sampled []string, ready failures) {
	anyMatches := false
	for _, p := range s.byName {
		anyMatches = anyMatches || p.err == nil && len(p.last.page.values) > 0
	}
	var unready failures
	for _, o := range q.Pods {
		p, failed := s.byName[o.Name], &ready
		if o.Ready != corev1.ConditionTrue {
			failed = &unready
		}
		switch {
		case p == nil && (!o.Counts(q.Spec.Strategy) || o.Phase != corev1.PodRunning):
		case p == nil:
			failed.add(o.Name, "it is not known to be the target's own")
		case errors.Is(p.err, errFirstSample):
		case p.err != nil:
			failed.add(o.Name, p.err.Error())
		case !p.last.page.named || !anyMatches:
			failed.add(o.Name, "its page has no series "+plaintext.Clean(s.wanted.Series, plaintext.ForeignLimit))
		default:
			sampled = append(sampled, o.Name)
		}
	}
	// The order decides how the sum is rounded.
	slices.Sort(sampled)
	if len(sampled) == 0 && ready.count == 0 {
		return nil, unready
	}
	return sampled, ready
}

// failures has the first by name of the pods without a sample, so that a message stays the same from sync to sync.
type failures struct {
	count      int32
	pod, cause string
}

func (f *failures) add(pod, cause string) {
	if f.count++; f.count == 1 || pod < f.pod {
		f.pod, f.cause = pod, cause
	}
}

func (f failures) String() string {
	switch f.count {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("pod %s has no sample (%s)", f.pod, f.cause)
	default:
		return fmt.Sprintf("%d pods have no sample, such as %s (%s)", f.count, f.pod, f.cause)
	}
}
