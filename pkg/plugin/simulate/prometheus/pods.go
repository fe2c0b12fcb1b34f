package prometheus

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// hashLetter is a decimal digit as rand.SafeEncodeString spells it. No word is made of these, so the pods of
	// a Job or DaemonSet named web-worker do not pass for those of a Deployment named web.
	hashLetter = "[4-9bcdf]"
	// A template's hash has 32 bits. One in 40,000 has fewer digits than shortestHash.
	shortestHash, longestHash = 6, 10
	// shortestCutHash is how much of the hash must be left in a name that has been cut, to tell it from a word.
	shortestCutHash = 4
	randomSuffix    = "[b-df-hj-np-tv-xz24-9]{5}"
)

// Workload is an HPA's target. Its pods are found by their names, since those that are gone have left nothing else.
type Workload struct {
	observe.Key
	// Pods has the names of its present pods, if they are known.
	Pods []string
}

// naming returns a regular expression for the pods of a workload with that name, or "" if they cannot be told from others.
type naming func(workload string) string

var namings = map[schema.GroupKind]naming{
	observe.Lower(observe.Deployment.GroupKind):            byRevision,
	observe.Lower(observe.StatefulSet.GroupKind):           byOrdinal,
	observe.Lower(observe.ReplicaSet.GroupKind):            byChance,
	observe.Lower(observe.ReplicationController.GroupKind): byChance,
	{Group: "argoproj.io", Kind: "rollout"}:                byRevision,
}

// byRevision is NAME-HASH-RANDOM. The API server cuts what precedes the random part, if that is too long.
func byRevision(workload string) string {
	room := names.MaxGeneratedNameLength - len(workload+"-")
	hash := fmt.Sprintf("%s{%d,%d}-", hashLetter, shortestHash, longestHash)
	switch {
	case room < shortestCutHash:
		return ""
	case room <= longestHash:
		hash = fmt.Sprintf("(%s|%s{%d})", hash, hashLetter, room)
	}
	return regexp.QuoteMeta(workload) + "-" + hash + "[a-z0-9]{5}"
}

// byOrdinal stops short of five digits, which could be the random part of another pod's name.
func byOrdinal(workload string) string { return regexp.QuoteMeta(workload) + "-[0-9]{1,4}" }

func byChance(workload string) string {
	if len(workload+"-") > names.MaxGeneratedNameLength {
		return ""
	}
	return regexp.QuoteMeta(workload) + "-" + randomSuffix
}

// podPattern returns a regular expression for the names of the workload's pods, past and present.
func (w Workload) podPattern() (string, error) {
	name, known := namings[w.Kind]
	if !known {
		return w.patternOfPresentPods()
	}
	pattern := name(w.Name)
	if pattern == "" {
		return "", fmt.Errorf("the name %s is so long that those of its pods are cut, and may be those of another workload", w.Name)
	}
	if pod := w.firstMismatch(pattern); pod != "" {
		return "", fmt.Errorf("the pod %s is not named as a %s names its pods, so those that are gone cannot be found", pod, w.Kind.Kind)
	}
	return pattern, nil
}

// patternOfPresentPods is for a custom kind, which may well name its pods as a built-in one does.
func (w Workload) patternOfPresentPods() (string, error) {
	for _, name := range []naming{byRevision, byOrdinal, byChance} {
		pattern := name(w.Name)
		if len(w.Pods) > 0 && w.firstMismatch(pattern) == "" {
			return pattern, nil
		}
	}
	return "", fmt.Errorf("nothing says how a %s names its pods, so those that are gone cannot be found", w.Kind.Kind)
}

func (w Workload) firstMismatch(pattern string) string {
	whole := regexp.MustCompile("^(?:" + pattern + ")$")
	i := slices.IndexFunc(w.Pods, func(pod string) bool { return !whole.MatchString(pod) })
	if i < 0 {
		return ""
	}
	return w.Pods[i]
}
