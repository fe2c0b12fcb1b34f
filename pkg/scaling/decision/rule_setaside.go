package decision

import (
	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
)

// setPartialSampleAside makes a pod missing whose sample lacks a container.
func setPartialSampleAside(g *groups, s *podSample) bool {
	if s.sample.Partial && !s.countsAll {
		g.partial += s.pod.count()
		s.sampled = false
	}
	return false
}

// addRestarted makes a pod unready whose CPU may be that of a restart.
func addRestarted(g *groups, s *podSample) bool {
	if !s.hasCPU() || s.countsAll || !s.pod.restarting(s.metric, s.sample, s.in.Now, s.in.Spec.Defaults) {
		return false
	}
	g.restarted += s.pod.count()
	g.addUnready(s.pod, s.request)
	return true
}

// weighSamplesSetAside decides again with those samples, which never lower the count. A partial one may raise it.
// So may the CPU of a restarted container, unless the other pods show that there is no overload, which also restarts containers.
func weighSamplesSetAside(e *estimate) {
	restarted, partial, current := e.groups.restarted, e.groups.partial, e.in.Replicas
	if restarted+partial == 0 {
		return
	}
	from := e.evidence
	from.countsAll = true
	all := e.again(from)
	mayBeOverloaded := !e.Valid() || e.AllWarming || e.Above || e.byRevision || partial > 0
	switch {
	case !all.Valid():
	case !e.Valid() && all.Replicas < current:
		all.Unready, all.Missing = e.Unready, e.Missing
		e.adopt(all)
		e.keepInDoubt(max(all.Replicas, e.podsInDoubt()))
		e.explainRestarts(restarted)
	case e.Valid() && e.Replicas >= all.Replicas:
		if e.Replicas <= current {
			e.inDoubt = max(e.inDoubt, e.Replicas-all.Replicas)
		}
	case mayBeOverloaded || all.Replicas <= current:
		e.adopt(all)
	case e.Replicas < current:
		e.Replicas, e.Reason = current, hpav2.MetricDamped
		e.explainRestarts(restarted)
	}
}

// podsInDoubt is the whole count, unless the samples are of more pods than a cache that lags shows. A restart is then
// old news, and says nothing of the others.
func (e *estimate) podsInDoubt() int32 {
	if len(e.reading.Samples) > len(e.in.Pods) {
		return e.census.Counted
	}
	return e.in.Replicas
}

func (e *estimate) explainRestarts(pods int32) {
	if pods > 0 && !e.Above && e.Warming == 0 {
		e.explainStay("to wait for " + plaintext.Count(pods, "restarted pod"))
	}
}
