package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/spf13/cobra"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/prometheus"
)

// Fleet is live HPAs that each have a load of their own. What is wrong with one stops no other.
type Fleet struct {
	Members []*Member
	// Unread says which HPAs this user could not list.
	Unread []string

	in *Input
	// turn is held while a load is read, so that a server gets one request at a time.
	turn sync.Mutex
	// querier is nil without --prometheus. outage is set once that answers no query at all.
	querier *querier
	outage  error
}

// Member is one HPA of a fleet.
type Member struct {
	*live.Autoscaler
	// Cores is the CPU that one pod requests, or 0 if that is unknown.
	Cores float64
	// Startup is how long a new pod takes to become ready.
	Startup time.Duration
	Notes   []string

	// subject has no load. It is of no use if there is an obstacle.
	subject  *Subject
	obstacle error
}

// ReadFleet checks the flags, and reads the chosen HPAs and their pods. It reads no load yet.
func (in *Input) ReadFleet(cmd *cobra.Command, choice *live.Choice) (f *Fleet, err error) {
	for _, flag := range []string{"filename", "load", "column", "query", "replicas"} {
		if cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s is for one HPA; give its name or its file, without -A, -l or --report", flag)
		}
	}
	if err := in.validate(cmd); err != nil {
		return nil, err
	}
	in.cluster, err = live.Connect(in.connection, &in.Manager.Config, live.DefaultMetricsQPS)
	if err != nil {
		return nil, fmt.Errorf("%w; or give a manifest with -f", err)
	}
	progress := cli.NewProgress(cmd.ErrOrStderr(), "Reading HPAs", 0)
	defer progress.Stop()
	chosen, err := choice.Resolve(cmd.Context(), in.cluster)
	if err != nil {
		return nil, err
	}
	if chosen.Count == 0 {
		return nil, fmt.Errorf("there is no HPA to %s in %s", cmd.Name(), choice.Place())
	}
	f = &Fleet{in: in, Unread: chosen.Unread}
	var keys []string
	visit := func(ctx context.Context, n *live.Namespace, a *live.Autoscaler) *Member {
		m := &Member{Autoscaler: a, Startup: in.startup}
		m.obstacle = in.observe(cmd, m, n.ObservePods(ctx, a))
		return m
	}
	err = live.Survey(cmd.Context(), in.cluster, chosen, progress, visit, func(m *Member) error {
		f.Members = append(f.Members, m)
		for i := range m.Settings.Spec.Metrics {
			keys = append(keys, keysOf(m.Settings.Spec.Metrics, i)...)
		}
		return nil
	})
	if err := cmp.Or(err, checkMetricNames("--requests", in.requests, keys), checkMetricNames("--capacity", in.capacity, keys)); err != nil {
		return nil, err
	}
	if in.prometheus.URL == "" {
		return f, nil
	}
	f.querier, err = in.prometheus.connect(cmd)
	if err != nil {
		return nil, err
	}
	return f, f.probe(cmd.Context())
}

// observe gives a member its subject, and what its pods show.
func (in *Input) observe(cmd *cobra.Command, m *Member, o *live.Observation) error {
	s, err := liveSubject(m.HorizontalPodAutoscaler)
	switch {
	case err != nil:
		return err
	case o.Target.Scale == nil:
		return errors.New("cannot read the target: " + o.Input.TargetError)
	case m.Settings.Spec.NativeHPA.Name != "":
		return errors.New("it is a dry run beside the native HPA " + m.Settings.Spec.NativeHPA.Name)
	case o.Input.Ambiguity != "":
		return errors.New(o.Input.Ambiguity)
	}
	s.Runner, s.Mode, s.Label, m.subject = m.Runner, m.Mode, m.Name, s
	m.Notes = in.addLivePod(cmd, s, o)
	pods := o.OwnPods(cmd.Context())
	m.Cores = in.coresOf(s, pods, o.Target.Scale)
	if startup, found := startupOf(pods); !cmd.Flags().Changed("startup") {
		if found {
			m.Startup = startup
		} else {
			m.Notes = append(m.Notes, fmt.Sprintf("no pod shows how long a start takes, so %s is assumed", cli.Duration(m.Startup)))
		}
	}
	notes, err := in.findStock(cmd, s)
	m.Notes = append(m.Notes, notes...)
	return cmp.Or(err, in.addMetrics(s), in.checkRequests([]*Subject{s}))
}

// Load returns a member that is ready to be replayed, and notes on its load. It may be called concurrently.
// The fleet keeps no load, so only those that are in use take memory.
func (f *Fleet) Load(ctx context.Context, m *Member) (_ *Subject, notes []string, err error) {
	if m.obstacle != nil {
		return nil, nil, m.obstacle
	}
	s, in := new(*m.subject), *f.in
	in.startup = m.Startup
	var said strings.Builder
	l, err := f.read(ctx, s, &said)
	if err != nil {
		return nil, nil, err
	}
	prepared, err := in.prepared([]*Subject{s}, l, &said)
	if err != nil {
		return nil, nil, err
	}
	for line := range strings.Lines(said.String()) {
		notes = append(notes, strings.TrimPrefix(strings.TrimSpace(line), "Note: "))
	}
	return s, slices.Insert(notes, 0, prepared.Reading), nil
}

func (f *Fleet) read(ctx context.Context, s *Subject, notes *strings.Builder) (*load.Load, error) {
	f.turn.Lock()
	defer f.turn.Unlock()
	switch {
	case f.querier == nil:
		return f.in.storedLoad(ctx, []*Subject{s})
	case f.outage != nil:
		return nil, f.outage
	}
	f.querier.notes, f.querier.answers = notes, map[string]*prometheus.Answer{}
	l, err := f.querier.load(ctx, []*Subject{s})
	if err != nil {
		f.outage = f.probe(ctx)
	}
	return l, err
}

// probe tells a server that is gone, or turns this user away, from one that cannot answer for some HPA.
func (f *Fleet) probe(ctx context.Context) error {
	span := f.querier.span
	if _, err := f.querier.server.Fetch(ctx, "vector(1)", v1.Range{Start: span.End, End: span.End, Step: span.Step}); err != nil {
		return fmt.Errorf("asking Prometheus: %w", err)
	}
	return nil
}

// Outage returns why Prometheus was not asked for some loads, or nil. No Load may be under way.
func (f *Fleet) Outage() error { return f.outage }
