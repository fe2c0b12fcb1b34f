//go:build kubeadm

package kubeadm

import (
	"testing"
)

// chartReader is one reader's way through the pages of the chart.
type chartReader struct {
	install, kind, sources page
}

func TestChart(t *testing.T) {
	r := &chartReader{install: readPage(t, "install.md"), kind: readPage(t, "custom-kind.md"), sources: readPage(t, "sources.md")}
	runSteps(t, []step{
		{"kubeadm starts a stock cluster", startCluster},
		{"a native HPA scales a loaded workload", scaleNatively},
		{"Helm installs the chart", keepsCount(r.installChart)},
		{"the label serves the native HPA, through the Service", r.label},
		{"the pods' own pages scale it", r.readPods},
		{"ours is a dry run beside the native HPA", keepsCount(r.dryRun)},
		{"ours takes over", keepsCount(r.takeOver)},
		{"Helm upgrades the chart", keepsCount(r.upgrade)},
		{"ours scales down and up", scaleDownAndUp},
		{"Helm uninstalls the chart and leaves the HPA", keepsCount(r.uninstall)},
		{"a new installation finds it", keepsCount(r.reinstall)},
		{"the native HPA takes over again", keepsCount(r.moveBack)},
		{"it scales down and up", scaleDownAndUp},
		{"Helm uninstalls the chart", keepsCount(func(t *testing.T) { onNode(t, r.install.script(t, "Uninstall", 0)) })},
	})
}

// keepsCount fails if any count is written during a step, since each would raise the Deployment's generation.
func keepsCount(run func(*testing.T)) func(*testing.T) {
	const state = "kubectl get deployment workload -o jsonpath='{.spec.replicas} replicas in generation {.metadata.generation}'"
	return func(t *testing.T) {
		before := onNode(t, state)
		run(t)
		if after := onNode(t, state); after != before {
			t.Fatalf("the workload had %s, and has %s", before, after)
		}
	}
}

func awaitReadyPods(t *testing.T, pods string) {
	t.Helper()
	awaitOutput(t, "kubectl get deployment workload -o jsonpath='[{.spec.replicas} {.status.replicas} {.status.readyReplicas}]'", "["+pods+" "+pods+" "+pods+"]")
}

// scaleNatively takes away the pod that stock cannot count.
func scaleNatively(t *testing.T) {
	applyExample(t)
	onNode(t, "kubectl delete deployment other")
	awaitReadyPods(t, "4")
}

func scaleDownAndUp(t *testing.T) {
	onNode(t, "rm /load/on")
	awaitReadyPods(t, "1")
	onNode(t, "touch /load/on")
	awaitReadyPods(t, "4")
}

// awaitDecision waits for the texts in a decision that was made for the latest spec.
func awaitDecision(t *testing.T, texts ...string) {
	t.Helper()
	awaitOutput(t, `kubectl get khpa workload -o go-template='{{$d := .status.lastScaleDecision}}
		{{if eq $d.observedGeneration .metadata.generation}}{{$d.reason}}: {{$d.message}}{{end}}'`, texts...)
}

// awaitNewLeader waits until the controller that leads now has decided, which the end of a pause shows.
func awaitNewLeader(t *testing.T) {
	t.Helper()
	onNode(t, "kubectl annotate khpa workload kube-hpa.io/paused=true")
	awaitDecision(t, "Paused:", "would stay at 4")
	onNode(t, "kubectl annotate khpa workload kube-hpa.io/paused-")
	awaitDecision(t, "MaxReplicas:")
}

func (r *chartReader) installChart(t *testing.T) {
	onNode(t, "ctr -n k8s.io images import kube-hpa-controller-*.image.tar")
	onNode(t, r.install.script(t, "Install the chart", 0))
	// This warns of each running pod that falls short.
	if warnings := onNode(t, "kubectl label namespace kube-hpa pod-security.kubernetes.io/enforce=restricted 2>&1 >/dev/null"); warnings != "" {
		t.Errorf("the pods do not meet the restricted level: %s", warnings)
	}
	awaitOutput(t, "kubectl -n kube-hpa get deployment,pdb", "kube-hpa 2/2", "kube-hpa N/A 1 1")
}

// label has a schedule hold 2 replicas where stock wants 4, also while the pods are replaced, and then gives the HPA back.
func (r *chartReader) label(t *testing.T) {
	onNode(t, r.install.script(t, "Turn it on for an HPA", 0))
	awaitOutput(t, "kubectl describe hpa workload", "kube-hpa: ", "maxReplicas is 4")
	onNode(t, `kubectl annotate hpa workload kube-hpa.io/schedules='[{name: quiet, cron: "* * * * *", for: 1h, maxReplicas: 2}]'`)
	awaitReadyPods(t, "2")
	keepsCount(func(t *testing.T) { onNode(t, "sleep 35") })(t)
	onNode(t, `kubectl annotate --overwrite hpa workload kube-hpa.io/schedules='[{name: sale, cron: "* * * * *", for: 1h, minReplicas: 5, maxReplicas: 5}]'`)
	awaitReadyPods(t, "5")
	keepsCount(func(t *testing.T) {
		onNode(t, "kubectl -n kube-hpa rollout restart deployment kube-hpa && kubectl -n kube-hpa rollout status deployment kube-hpa && sleep 35")
	})(t)
	onNode(t, "kubectl annotate hpa workload kube-hpa.io/schedules- && kubectl label hpa workload kube-hpa.io/enabled-")
	awaitReadyPods(t, "4")
}

// readPods leaves the HPA no metric that stock could read, and then gives it back as it was.
func (r *chartReader) readPods(t *testing.T) {
	patch := func(spec string) { onNode(t, `kubectl patch hpa workload --type=merge -p '{"spec": {`+spec+`}}'`) }
	before := onNode(t, "kubectl get hpa workload -o jsonpath='{.spec.metrics}'")
	onNode(t, r.install.script(t, "Turn it on for an HPA", 0))
	onNode(t, r.sources.script(t, "A web service", 0))
	patch(`"behavior": {"scaleDown": {"stabilizationWindowSeconds": 0}},
		"metrics": [{"type": "Pods", "pods": {"metric": {"name": "requests"}, "target": {"type": "AverageValue", "averageValue": "500m"}}}]`)
	scaleDownAndUp(t)
	awaitOutput(t, "kubectl describe hpa workload", "kube-hpa: pods metric requests asks for")
	patch(`"behavior": null, "metrics": ` + before)
	onNode(t, "kubectl annotate hpa workload kube-hpa.io/sources- kube-hpa.io/sync-period-seconds- && kubectl label hpa workload kube-hpa.io/enabled-")
	awaitOutput(t, "kubectl get hpa workload -o jsonpath='{.status.conditions[*].reason}'", "TooManyReplicas")
	awaitReadyPods(t, "4")
}

func (r *chartReader) dryRun(t *testing.T) {
	onNode(t, r.kind.script(t, "Move an HPA over", 0))
	awaitDecision(t, "DryRun:", "would stay at 4")
	awaitOutput(t, r.kind.script(t, "Move an HPA over", 1), "DryRun")
	onNode(t, `kubectl patch khpa workload --type=merge -p '{"spec": {"maxReplicas": 2}}'`)
	awaitDecision(t, "DryRun:", "would scale to 2")
	onNode(t, `kubectl patch khpa workload --type=merge -p '{"spec": {"maxReplicas": 4}}'`)
	awaitDecision(t, "DryRun:", "would stay at 4")
}

func (r *chartReader) takeOver(t *testing.T) {
	onNode(t, r.kind.script(t, "Move an HPA over", 2))
	awaitDecision(t, "MaxReplicas:")
	awaitOutput(t, "kubectl hpa why workload", "the decision that the controller stored", "maxReplicas is 4")
}

func (r *chartReader) upgrade(t *testing.T) {
	onNode(t, r.install.script(t, "Upgrade or change a setting", 0))
	awaitOutput(t, "kubectl -n kube-hpa get pods -o jsonpath='{range .items[*]}<{.spec.containers[0].args[2]}>{end}.' | sed 's/=[^>]*//g; s/^/:/'",
		":<--horizontal-pod-autoscaler-downscale-stabilization><--horizontal-pod-autoscaler-downscale-stabilization>.")
	awaitNewLeader(t)
}

func (r *chartReader) uninstall(t *testing.T) {
	const object = "kubectl get khpa workload -o jsonpath='{.metadata.uid} {.spec}'"
	before := onNode(t, object)
	onNode(t, r.install.script(t, "Uninstall", 0))
	awaitOutput(t, "kubectl -n kube-hpa get pods 2>&1", "No resources found")
	if after := onNode(t, object); after != before {
		t.Errorf("the HPA was %s, and is %s", before, after)
	}
}

func (r *chartReader) reinstall(t *testing.T) {
	onNode(t, r.install.script(t, "Install the chart", 0))
	awaitNewLeader(t)
}

func (r *chartReader) moveBack(t *testing.T) {
	onNode(t, r.kind.script(t, "Move an HPA back", 0))
	awaitOutput(t, "kubectl get hpa workload -o jsonpath='{.status.conditions[*].reason}'", "TooManyReplicas")
}
