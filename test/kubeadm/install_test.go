//go:build kubeadm

// Package kubeadm follows the installation pages on a kubeadm node in Docker. Run it with make test-kubeadm.
package kubeadm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/clustertest"
)

const (
	manager   = "kube-controller-manager"
	apiServer = "kube-apiserver"
)

// installation is one reader's way through the page.
type installation struct {
	page                  page
	version, stockVersion string
	// images has the release's image of each component.
	images map[string]string
}

func TestInstallAndRollBack(t *testing.T) {
	i := &installation{page: readPage(t, "install-control-plane.md"), images: map[string]string{}}
	i.version = strings.TrimSpace(onHost(t, "make --silent --no-print-directory version"))
	i.stockVersion, _, _ = strings.Cut(i.version, "+")

	runSteps(t, []step{
		{"the images run in Docker", i.runInDocker},
		{"kubeadm starts a stock cluster", startCluster},
		{"stock cannot scale the example", stockFails},
		{"the manager is replaced", i.installManager},
		{"an upgrade without the patches brings stock's back", i.upgradeWithoutPatches},
		{"it scales with annotations", i.useAnnotations},
		{"the API server is replaced", i.installAPIServer},
		{"it scales with fields", i.useFields},
		{"both are rolled back", i.rollBack},
		{"stock scales the same HPA", stockScales},
	})
	// The page calls kind untested.
	if diff := cmp.Diff([]string{"kind"}, slices.Sorted(slices.Values(i.page.unused()))); diff != "" {
		t.Errorf("the sections with commands that did not run (-want +got):\n%s", diff)
	}
}

func (i *installation) runInDocker(t *testing.T) {
	loaded := onHost(t, readPage(t, "install.md").script(t, "Push the images", 1))
	for _, match := range regexp.MustCompile(`Loaded image: (\S+/(\S+):\S+)`).FindAllStringSubmatch(loaded, -1) {
		i.images[match[2]] = match[1]
		t.Cleanup(func() { onHost(t, "docker rmi "+match[1]) })
	}
	for _, component := range []string{manager, apiServer} {
		if i.images[component] == "" {
			t.Fatalf("no image of %s was loaded:\n%s", component, loaded)
		}
		if got := onHost(t, "docker run --rm --network none "+i.images[component]+" --version"); got != "Kubernetes "+i.version+"\n" {
			t.Errorf("%s has the version %q, want %s", component, got, i.version)
		}
	}
}

func stockFails(t *testing.T) {
	applyExample(t)
	awaitOutput(t, "kubectl top pods", "workload-", "other-")
	awaitStuck(t, 1)
	awaitOutput(t, "kubectl hpa check || echo exit code $?", "workload: MissingRequest", "workload: UnownedPods", "exit code 1")
}

// awaitStuck waits until the manager fails on the other Deployment's pod, and leaves the count as it is.
func awaitStuck(t *testing.T, pods int) {
	t.Helper()
	awaitOutput(t, `kubectl get hpa workload -o jsonpath='{.status.conditions[?(@.type=="ScalingActive")].message}'`,
		"missing request for cpu in container other")
	if got := onNode(t, "kubectl get deployment workload -o jsonpath={.spec.replicas}"); got != fmt.Sprint(pods) {
		t.Fatalf("the workload has %s replicas, want %d", got, pods)
	}
}

// change runs a block for a component, applies the patches, and waits until the component runs the image.
func (i *installation) change(t *testing.T, component, script, image string) {
	t.Helper()
	before := readSurvivors(t)
	onNode(t, forComponent(t, component, script))
	onNode(t, i.page.script(t, "Apply the patches", 0))
	i.awaitImage(t, component, image)
	before.check(t)
}

func (i *installation) awaitImage(t *testing.T, component, image string) {
	t.Helper()
	awaitOutput(t, i.page.script(t, "Check a step", 0), component+"-node "+image+" true")
}

func (i *installation) stockImage(component string) string {
	return "stock.kube-hpa.test/" + component + ":" + i.stockVersion
}

func (i *installation) install(t *testing.T, component string) {
	t.Helper()
	i.change(t, component, i.page.script(t, "Replace a component", 0), i.images[component])
	i.change(t, component, i.page.script(t, "Turn the gates on", 0), i.images[component])
}

func (i *installation) installManager(t *testing.T) {
	i.install(t, manager)
	onNode(t, i.page.script(t, "Let it store load histories", 0))
	awaitOutput(t, "kubectl auth can-i create loadhistories --as=system:serviceaccount:kube-system:horizontal-pod-autoscaler", "yes")
}

func (i *installation) upgradeWithoutPatches(t *testing.T) {
	apply := i.page.script(t, "Apply the patches", 0)
	onNode(t, strings.Replace(apply, "--patches /etc/kubernetes/patches", "", 1))
	i.awaitImage(t, manager, i.stockImage(manager))
	onNode(t, apply)
	i.awaitImage(t, manager, i.images[manager])
}

func (i *installation) useAnnotations(t *testing.T) {
	onNode(t, "kubectl -n kube-system autoscale deployment metrics-server --max=1")
	i.checkUsers(t, "")
	onNode(t, i.page.script(t, "Use the annotations", 0))
	i.checkUsers(t, "default workload\n")
	scaleUp(t)
	scaleDown(t)
	// The API server is replaced under load.
	scaleUp(t)
}

func (i *installation) installAPIServer(t *testing.T) {
	i.install(t, apiServer)
	awaitOutput(t, "kubectl version", "Server Version: "+i.version)
	awaitOutput(t, "kubectl get --raw /metrics | grep ^kubernetes_feature_enabled",
		`name="HPASelectionStrategy",stage="ALPHA"} 1`, `name="APIResponseCompression",stage="BETA"} 0`)
}

func (i *installation) useFields(t *testing.T) {
	if got := onNode(t, i.page.script(t, "Use the fields", 0)); !strings.Contains(got, "DECISION") {
		t.Errorf("no column has the decision:\n%s", got)
	}
	scaleDown(t)
	scaleUp(t)
	hpa, err := decode[hpav2.HorizontalPodAutoscaler](getHPA)
	clustertest.Must(t, err)
	decision := hpa.Status.LastScaleDecision
	if decision == nil || decision.Pods == nil || decision.Pods.Strategy != hpav2.OwnerReferences || decision.Pods.NotOwned != 1 {
		t.Errorf("want a decision that leaves out one pod, got %+v", decision)
	}
}

// checkUsers runs the command that lists the HPAs that use an annotation or a field.
func (i *installation) checkUsers(t *testing.T, want string) {
	t.Helper()
	if got := onNode(t, i.page.script(t, "Rolling back", 0)); got != want {
		t.Errorf("the HPAs that use kube-hpa are listed as %q, want %q", got, want)
	}
}

func (i *installation) rollBack(t *testing.T) {
	i.checkUsers(t, "default workload\n")
	for _, component := range []string{manager, apiServer} {
		i.change(t, component, i.page.script(t, "Rolling back", 1), i.stockImage(component))
	}
	awaitStuck(t, 4)
}

// stockScales takes away the pod that stock cannot count.
func stockScales(t *testing.T) {
	onNode(t, "kubectl scale deployment other --replicas=0; rm /load/on")
	awaitOutput(t, "kubectl get deployment workload -o jsonpath='[{.status.replicas}]'", "[1]")
}
