package plugin

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/why"
	"github.com/kube-hpa/kube-hpa/test/fixture"
)

const (
	stockManager = "stock's manager"
	ourManager   = "our servers"
	// ungatedManager stores no decision, so that its statuses read as stock's.
	ungatedManager = "our manager without gates"

	quickSyncs = "--horizontal-pod-autoscaler-sync-period=2s"
)

// startManager returns the flag that leads the plugin to that manager's API server.
func startManager(t *testing.T, manager string) string {
	if manager == ourManager {
		server, start := install(t)
		start(quickSyncs)
		return "--kubeconfig=" + server.Kubeconfig
	}
	options := localcluster.ManagerOptions{Flags: []string{onlyHPAs, quickSyncs}}
	if manager == stockManager {
		options.Build = localcluster.Stock
	}
	clustertest.StartManager(t, shared, options)
	return "--kubeconfig=" + shared.Kubeconfig
}

func synced(status *hpav2.HorizontalPodAutoscalerStatus) bool { return len(status.Conditions) > 0 }

func active(status *hpav2.HorizontalPodAutoscalerStatus) bool {
	return slices.ContainsFunc(status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return c.Type == autoscalingv2.ScalingActive && c.Status == corev1.ConditionTrue
	})
}

func (v verdict) matches(found []assess.Finding) error {
	var codes []string
	var text string
	for _, f := range found {
		codes = append(codes, string(f.Code))
		text += f.Text()
	}
	if strings.Join(codes, " ") != v.codes {
		return fmt.Errorf("want the findings %q, got:\n%s", v.codes, text)
	}
	return matches(text, v.text...)
}

func installUnscalable(t *testing.T) {
	definition := unscalable.Definition()
	definition.Spec.Versions[0].Subresources = nil
	installKind(t, definition)
}

func TestIncidents(t *testing.T) {
	installWorker(t)
	installUnscalable(t)
	for _, manager := range []string{stockManager, ourManager, ungatedManager} {
		t.Run(manager, func(t *testing.T) {
			spaces := map[string]*space{}
			for _, incident := range incidents {
				spaces[incident.name] = newSpace(t)
				incident.make(spaces[incident.name])
			}
			outage := []*space{newSpace(t), newSpace(t), newSpace(t)}
			for _, s := range outage {
				s.suffersOutage()
			}
			slow := newSpace(t)
			slow.isSlowForThePlugin()
			uncached := newSpace(t)
			cache := uncached.outdatesCache()
			connection := startManager(t, manager)
			for _, s := range spaces {
				s.await(synced)
			}
			// A first sync may fail, and each of these is looked at only once.
			slow.await(active)
			uncached.await(active)

			var waits sync.WaitGroup
			defer waits.Wait()
			if manager != ungatedManager {
				waits.Go(func() {
					t.Run("a slow adapter", func(t *testing.T) { wantUnread(t, "-n", slow.name, connection) })
				})
			}
			var all []assess.Finding
			clustertest.Eventually(t, func() error {
				all = findings(t, "-A", "-l", "!slow", connection)
				return judge(all, manager, spaces)
			})
			t.Run("an outage is one finding", func(t *testing.T) { wantOneOutage(t, all, outage) })
			t.Run("why", func(t *testing.T) { wantTheTruth(t, manager, connection, spaces) })
			t.Run("top", func(t *testing.T) { wantTopToAgree(t, manager, connection, spaces) })
			t.Run("a user without a right", func(t *testing.T) {
				for _, s := range []*space{spaces["just created, without samples"], spaces["healthy"]} {
					flags := append(s.tenant("no-metrics", "", "apps"), connection)
					awaitAccess(t, "yes", append(flags, "list", "hpa")...)
					wantUnread(t, flags...)
				}
				wantText(t, kubectlHPA(t, "why", "--fresh", "-n", spaces["healthy"].name, "--as=no-metrics", connection).stdout, "stay at 2", "!Invalid")
			})
			t.Run("an old cache of discovery", func(t *testing.T) {
				clustertest.Must(t, verdict{}.matches(findings(t, "-n", uncached.name, cache, connection)))
			})
		})
	}
}

func judge(all []assess.Finding, manager string, spaces map[string]*space) error {
	var errs []error
	for _, incident := range incidents {
		want, special := incident.under[manager]
		if !special {
			want = incident.want
		}
		if err := want.matches(about(all, spaces[incident.name].name)); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", incident.name, err))
		}
	}
	return errors.Join(errs...)
}

func wantOneOutage(t *testing.T, all []assess.Finding, spaces []*space) {
	var found []assess.Finding
	for _, s := range spaces {
		found = append(found, about(all, s.name)...)
	}
	if len(found) != 1 || len(found[0].Others) != len(spaces)-1 {
		t.Fatalf("got %+v", found)
	}
	wantText(t, found[0].Text(), "InvalidMetric", "The same for 2 other HPAs", "repair the adapter", "!correct the metric")
}

func wantTheTruth(t *testing.T, manager, connection string, spaces map[string]*space) {
	explain := func(incident string, args ...string) result {
		return kubectlHPA(t, slices.Concat([]string{"why", "web", "-n", spaces[incident].name, connection}, args)...)
	}
	wantText(t, explain("refused by a policy").stdout, "ScaleFailed", "counts are frozen", "!The same count")
	wantText(t, explain("unschedulable").stdout, "PodsMissing", "3 Insufficient cpu")
	wantText(t, explain("asleep").stdout, "stay at 0", "!e+15")
	wantText(t, explain("asleep under KEDA").stdout, "ScalingDisabled", "!not applied")
	scheduled, warming := words(explain("a schedule with a higher maximum")), words(explain("warming up at the maximum"))
	if manager == stockManager {
		wantText(t, scheduled, "with 1 to 2 replicas", "not applied: MetricRecommendation, scale up from 2 to 4", "!Bounds now")
		wantText(t, warming, "Counted: pod-1")
	} else {
		wantText(t, scheduled, "with 1 to 8 replicas", "Bounds now: 1 to 8", "Next change:")
		wantText(t, warming, "Counted, warming up: pod-1")
	}

	paused, single := words(explain("a pause")), decode[why.Single](t, explain("a pause", "-o", "json"))
	wantSource, wantRunner := why.Computed, live.KubeHPA
	switch manager {
	case stockManager:
		wantRunner = live.Stock
		did, rest, _ := strings.Cut(paused, "NotInForce")
		wantText(t, did, "Controller: stock Kubernetes", " 6; it last scaled", "!Paused")
		wantText(t, rest, "not applied: Paused, stay at 6", "!Decision:")
		wantText(t, words(explain("healthy")), "It decided: stay at 2", "The same count", "cpu Resource 50% 50% 2", "!not applied")
		wantText(t, words(explain("a paused trial beside it")), "no new count, because of AmbiguousSelector", "not applied: WithinTolerance")
	case ungatedManager:
		wantText(t, paused, "Controller: kube-hpa", "disabled by the annotation", "!NotInForce", "!not applied")
		wantText(t, words(explain("a setting with a gate")), "NotInForce", "Counted, though not owned: pod-3")
	case ourManager:
		wantSource = why.Stored
		wantText(t, paused, "the decision that the controller stored", "Paused, stay at 3", "!NotInForce")
	}
	if single.Source != wantSource || single.Controller != wantRunner || (single.Status == nil) != (wantSource == why.Stored) {
		t.Errorf("got %+v", single.Context)
	}
}

// isSlowForThePlugin gives the HPA "web" a metric that the manager gets, and that the plugin gives up on.
func (s *space) isSlowForThePlugin() {
	s.web(2, "")
	s.answer(adapter.External, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.UserAgent(), "kubectl-hpa") {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"apiVersion": "external.metrics.k8s.io/v1beta1", "kind": "ExternalMetricValueList", "items": [{"value": "20"}]}`)
	})
	s.autoscale(fixture.External("queue", fixture.Average("10")), func(hpa *hpav2.HorizontalPodAutoscaler) { hpa.Labels = map[string]string{"slow": "yes"} })
}

// wantUnread checks a healthy HPA whose metric the plugin cannot read.
func wantUnread(t *testing.T, args ...string) {
	r := kubectlHPA(t, append([]string{"check"}, args...)...)
	if r.exit != 2 || !strings.HasPrefix(r.stdout, "No findings") || !strings.Contains(r.stderr, "Not checked: ") {
		t.Errorf("got %+v", r)
	}
}

// outdatesCache gives the HPA "web" the metric of a new kind, and returns the flag for a cache of kubectl's that lacks that kind.
func (s *space) outdatesCache() string {
	t, cache := s.t, "--cache-dir="+s.t.TempDir()
	run(t, nil, "kubectl", "api-resources", cache)
	kind := fixture.CustomKind(s.name+".example.com", "Queue")
	installKind(t, kind.Definition())
	s.web(2, "")
	shared.Adapter.SetObject(s.name, kind.Resource().GroupResource().String(), "front", "hits", resource.MustParse("20"))
	metric := fixture.Object("hits", fixture.Average("10"))
	metric.Object.DescribedObject.APIVersion, metric.Object.DescribedObject.Kind = kind.ToAPIVersionAndKind()
	s.autoscale(metric)
	return cache
}
