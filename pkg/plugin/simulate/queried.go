package simulate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"

	promclient "github.com/kube-hpa/kube-hpa/internal/prometheus"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/load"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/simulate/prometheus"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

const maxStep = 24 * time.Hour

// prometheusFlags says where a load is to be queried, and for which time.
type prometheusFlags struct {
	promclient.Flags
	labels      map[string]string
	tokenFile   string
	queries     []string
	since, step model.Duration
	until       time.Time
}

func (p *prometheusFlags) add(cmd *cobra.Command) {
	p.since, p.step = model.Duration(14*24*time.Hour), model.Duration(time.Minute)
	flags := cmd.Flags()
	p.Bind(flags)
	flags.StringVar(&p.URL, "prometheus", "", "Take the load from the Prometheus at this URL; short for --prometheus-url")
	flags.StringVar(&p.tokenFile, "prometheus-token-file", "", "A file with a bearer token for Prometheus, or - for standard input")
	flags.StringToStringVar(&p.labels, "prometheus-labels", nil, "Labels that the series of a built query must have, such as cluster=east")
	flags.StringArrayVar(&p.queries, "query", nil, "METRIC=PROMQL, for a metric's total demand, in place of the query that is built; may be repeated")
	flags.Var(&p.since, "since", "How much load to take from Prometheus, such as 36h or 30d")
	flags.Var(&p.step, "step", "The time between two points from Prometheus")
	flags.TimeVar(&p.until, "until", time.Time{}, []string{time.RFC3339, time.DateOnly}, "When the load from Prometheus ends, such as 2026-03-09T00:00:00Z (default: now)")
}

func (p *prometheusFlags) validate(cmd *cobra.Command) error {
	for _, flag := range []string{"prometheus-config-file", "prometheus-labels", "prometheus-token-file", "query", "since", "step", "until"} {
		if p.URL == "" && cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s needs --prometheus", flag)
		}
	}
	step := time.Duration(p.step)
	switch {
	case p.URL == "" && (cmd.Flags().Changed("prometheus") || cmd.Flags().Changed("prometheus-url")):
		return errors.New("--prometheus is empty; give a URL, such as http://localhost:9090")
	case step < time.Second || step > maxStep:
		return fmt.Errorf("--step must be from 1s to %s", cli.Duration(maxStep))
	case p.since < p.step:
		return errors.New("--since must be at least one --step")
	case p.since/p.step >= load.MaxRows:
		return fmt.Errorf("--since and --step give more than the limit of %s rows", humanize.Comma(load.MaxRows))
	default:
		return nil
	}
}

// span ends on a whole step, so that runs at about the same time get the same points.
func (p *prometheusFlags) span() v1.Range {
	step, end := time.Duration(p.step), p.until
	if end.IsZero() {
		end = time.Now()
	}
	end = end.UTC().Truncate(step)
	return v1.Range{Start: end.Add(-time.Duration(p.since).Truncate(step)), End: end, Step: step}
}

// token names neither the file nor its content in an error, since a user may have put the token in place of the name.
func (p *prometheusFlags) token(stdin io.Reader) (string, error) {
	if p.tokenFile == "" {
		return "", nil
	}
	text, err := cli.ReadText(p.tokenFile, stdin)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return "", err
	}
	token := strings.TrimPrefix(strings.TrimSpace(string(text)), "Bearer ")
	if token == "" || strings.ContainsFunc(token, unicode.IsSpace) {
		return "", errors.New("it must hold one token, and nothing else")
	}
	return token, nil
}

// querier is a recorder that asks Prometheus, and prints each query before it does.
type querier struct {
	server *prometheus.Server
	span   v1.Range
	own    ownQueries
	notes  io.Writer
	// answers has what each query gave.
	answers map[string]*prometheus.Answer
}

func (p *prometheusFlags) connect(cmd *cobra.Command) (*querier, error) {
	token, err := p.token(cmd.InOrStdin())
	if err != nil {
		return nil, fmt.Errorf("--prometheus-token-file: %w", err)
	}
	q := &querier{span: p.span(), notes: cmd.ErrOrStderr(), answers: map[string]*prometheus.Answer{}}
	client, err := p.ClientWithToken(token)
	if err != nil {
		return nil, err
	}
	q.server, err = prometheus.NewServer(client, q.span, p.labels)
	if err != nil {
		return nil, fmt.Errorf("--prometheus-labels: %w", err)
	}
	return q, nil
}

func (p *prometheusFlags) read(cmd *cobra.Command, subjects []*Subject) (*load.Load, error) {
	q, err := p.connect(cmd)
	if err != nil {
		return nil, err
	}
	q.own, err = p.ownQueries(subjects)
	if err != nil {
		return nil, err
	}
	return q.load(cmd.Context(), subjects)
}

func (q *querier) load(ctx context.Context, subjects []*Subject) (*load.Load, error) {
	l, err := recordedLoad(ctx, subjects, q.span.Step, q.series)
	// A warning may be why there is no load.
	for _, warning := range q.server.Warnings() {
		cli.Note(q.notes, "Note: Prometheus warned: %s", warning)
	}
	return l, err
}

func (q *querier) series(ctx context.Context, s *Subject, i int) (*load.Series, error) {
	m := &s.metrics[i]
	if key, found := q.own.keyOf(s.metrics, i); found {
		return q.given(ctx, m, q.own[key])
	}
	if m.Source != nil && m.Source.Prometheus != nil {
		return q.ofSource(ctx, s, m)
	}
	if scaledObject, found := manifest.ScaledObjectOf(m); found {
		return q.ofTrigger(ctx, s, m, scaledObject)
	}
	candidates, err := prometheus.Candidates(prometheus.Workload{Key: s.target(), Pods: s.podNames}, m)
	if err != nil {
		return nil, fmt.Errorf("cannot build a query for %s: %w; %s", FullName(m), err, ownQueryAdvice(m))
	}
	series, err := q.built(ctx, s, m, candidates)
	if err == nil && !m.IsResource() && m.Source == nil {
		cli.Note(q.notes, "Note: that query assumes the adapter's usual rule for %s; if yours differs, %s", m.Name, ownQueryAdvice(m))
	}
	return series, err
}

func ownQueryAdvice(m *decision.Metric) string {
	return "give your own query, for the total of all pods, with " + cli.Command("--query", FullName(m)+"=PROMQL")
}

// given sends a query that someone has written.
func (q *querier) given(ctx context.Context, m *decision.Metric, query string) (*load.Series, error) {
	answer, err := q.fetch(ctx, m, query)
	switch {
	case errors.Is(err, prometheus.ErrSeveralSeries):
		return nil, fmt.Errorf("asking Prometheus for %s: %w; choose one by its labels, or add them up with sum()", FullName(m), err)
	case err != nil:
		return nil, fmt.Errorf("asking Prometheus for %s: %w", FullName(m), err)
	default:
		return &answer.Series, nil
	}
}

// built sends the query for the first candidate that the server has.
func (q *querier) built(ctx context.Context, s *Subject, m *decision.Metric, candidates []prometheus.Candidate) (*load.Series, error) {
	var answer *prometheus.Answer
	query, err := q.server.Query(ctx, candidates)
	if err == nil {
		answer, err = q.fetch(ctx, m, query)
	}
	advice := ownQueryAdvice(m)
	switch {
	case err == nil:
		if answer.Namespace != "" && answer.Namespace != s.Namespace {
			cli.Note(q.notes, "Note: the namespace %s has no such series, so that of %s counts", s.Namespace, answer.Namespace)
		}
		return &answer.Series, nil
	case errors.Is(err, prometheus.ErrNoValues):
		advice = "check the namespace, or " + advice
	case errors.Is(err, prometheus.ErrSeveralSeries):
		advice = "choose one with --prometheus-labels LABEL=VALUE"
	}
	return nil, fmt.Errorf("asking Prometheus for %s: %w; %s", FullName(m), err, advice)
}

func (q *querier) fetch(ctx context.Context, m *decision.Metric, query string) (*prometheus.Answer, error) {
	if q.answers[query] == nil {
		cli.Note(q.notes, "Query for %s: %s", FullName(m), query)
		answer, err := q.server.Fetch(ctx, query, q.span)
		if err != nil {
			return nil, err
		}
		answer.Name = FullName(m)
		q.answers[query] = answer
	}
	if len(q.answers[query].Points) == 0 {
		return nil, fmt.Errorf("%w from %s to %s", prometheus.ErrNoValues, q.span.Start.Format(time.RFC3339), q.span.End.Format(time.RFC3339))
	}
	return q.answers[query], nil
}
