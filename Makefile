# The Kubernetes release is the one in go.mod. HPA_RELEASE counts our releases on top of it.
KUBE_VERSION := $(shell awk '$$1 == "k8s.io/kubernetes" { print $$2 }' go.mod)
HPA_RELEASE := 4
VERSION := $(KUBE_VERSION)+hpa.$(HPA_RELEASE)

# Builds, tests and linters share these settings, so that Kubernetes is compiled only once.
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -buildvcs=false

OUT := $(CURDIR)/_output
BIN := $(OUT)/bin
TOOLS := $(OUT)/tools
STAGING := staging/src/github.com/kube-hpa/api
KUBE_BINARIES := kube-apiserver kube-controller-manager kubectl
# The modules with hand-written code. The others under hack/ only pin tools.
MODULES := . $(STAGING) hack/image

# Settings of make release.
ARCHES ?= amd64
IMAGE_REPOSITORY ?= kube-hpa.local
BASE_IMAGE ?=
PLUGIN_PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
RELEASE_URL ?= https://kube-hpa.local/$(VERSION)

# $(call ldflags,VERSION). Only a release sets COMMIT: otherwise each commit would relink.
version_part = $(word $(1),$(subst ., ,$(KUBE_VERSION:v%=%)))
ldflags = -s -w $(foreach package,k8s.io/component-base/version k8s.io/client-go/pkg/version,\
	-X $(package).gitVersion=$(1) -X $(package).gitCommit=$(COMMIT) \
	-X $(package).gitMajor=$(call version_part,1) -X $(package).gitMinor=$(call version_part,2))

# Every target but the node's file system is phony: go knows what is out of date, and leaves the rest alone.
.PHONY: help version build $(KUBE_BINARIES) kube-hpa-controller kubectl-hpa local-up-binary stock etcd metrics-server helm local-binaries test-binaries
.PHONY: local-up test test-race test-alerts test-faults test-trouble test-release bench score verify vet lint links update release push clean
.PHONY: node test-kubeadm
.DEFAULT_GOAL := help

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z].*:.*## / { printf "  %-24s %s\n", $$1, $$2 }' Makefile

version: ## Print the version that a build gets
	@echo '$(VERSION)'

build: ## Build the programs under cmd/ into _output/bin
	@echo "Building $(VERSION). A first build compiles Kubernetes, which takes minutes."
	@go build -ldflags '$(call ldflags,$(VERSION))' -o '$(BIN)/' ./cmd/...

kube-apiserver: ## Build only the API server
kube-controller-manager: ## Build only the controller manager
kubectl: ## Build only kubectl
kube-hpa-controller: ## Build only the controller that the chart runs
kubectl-hpa: ## Build only the kubectl plugin
$(KUBE_BINARIES) kube-hpa-controller kubectl-hpa local-up-binary:
	@go build -ldflags '$(call ldflags,$(VERSION))' -o '$(BIN)/' ./cmd/$(@:-binary=)

stock: ## Build the three unmodified binaries into _output/stock, for comparison
	@echo "Building stock $(KUBE_VERSION)."
	@go build -ldflags '$(call ldflags,$(KUBE_VERSION))' -o '$(OUT)/stock/' ./test/stock/...

etcd:
	@echo "Building etcd."
	@go build -ldflags '-s -w' -o '$(TOOLS)/' ./internal/localcluster/etcd

metrics-server:
	@echo "Building metrics-server. A first build takes minutes."
	@go -C hack/metrics-server build -ldflags '-s -w' -o '$(TOOLS)/' tool

helm:
	@go -C hack/helm build -ldflags '-s -w' -o '$(TOOLS)/' tool

local-binaries: build etcd metrics-server

local-up: local-binaries $(if $(findstring --in-cluster,$(LOCAL_UP_FLAGS)),stock) ## Run a cluster on 127.0.0.1 until Ctrl-C, with LOCAL_UP_FLAGS
	@exec '$(BIN)/local-up' $(LOCAL_UP_FLAGS)

test-binaries: local-binaries stock helm ## Build all that the tests run, to use go test directly

# make verify runs vet. go test would analyse all of Kubernetes again for its own subset.
GO_TEST := test -count=1 -vet=off -timeout=30m

test: test-binaries ## Run the tests of every module
	@status=0; for module in $(MODULES); do go -C $$module $(GO_TEST) $(TEST_FLAGS) ./... || status=1; done; exit $$status

test-race: ## Run the controller's tests under the race detector (needs a C compiler)
	CGO_ENABLED=1 go $(GO_TEST) -race ./pkg/controller/... ./pkg/scaling/observe ./cmd/internal/lease ./cmd/kube-hpa-controller/natives ./cmd/kube-hpa-controller/takeover

test-alerts: ## Test the alerting rules (needs promtool, on the PATH or in _output/tools)
	PATH='$(TOOLS)':$$PATH promtool test rules examples/monitoring/alerts_test.yaml

test-faults: test-binaries ## Run ten rounds of the fault tests, with a new seed or with SEED
	go $(GO_TEST) -timeout=2h -v ./test/faults -run TestFaults -rounds=10 -seed=$(or $(SEED),$$(date +%s))

test-trouble: ## Run both controllers through 10,000 generated scenarios of trouble
	go $(GO_TEST) -timeout=2h -v ./test/trouble -run TestNever -scenarios=10000

# Each other platform would compile the plugin's dependencies again.
test-release test-kubeadm: PLUGIN_PLATFORMS = $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)

test-release: release stock ## Run the end-to-end test on the unpacked release archive
	go $(GO_TEST) ./test/e2e -archive='$(OUT)/release/kube-hpa-$(VERSION)-linux-'$$(go env GOARCH).tar.gz

bench: build stock etcd ## Measure our controller beside stock's, with BENCH_FLAGS
	go run ./test/benchmark $(BENCH_FLAGS)

score: kubectl-hpa ## Compare looking ahead with plain HPAs, on the loads in the folder LOADS
	go run ./test/score $(SCORE_FLAGS) '$(LOADS)'

NODE := $(OUT)/node
# Each gets a new node.
KUBEADM_TESTS ?= TestChart TestInstallAndRollBack

$(NODE)/rootfs.tar: test/kubeadm/rootfs.sh
	@mkdir -p '$(NODE)'
	@NODE_BASE_IMAGE='$(NODE_BASE_IMAGE)' $< '$@'

node: stock kubectl-hpa metrics-server helm $(NODE)/rootfs.tar
	@echo "Building the node. A first build compiles the kubelet, which takes minutes."
	@go build -ldflags '$(call ldflags,$(KUBE_VERSION))' -o '$(NODE)/bin/' \
		$(addprefix k8s.io/kubernetes/cmd/,kubeadm kubelet kube-scheduler) ./test/kubeadm/pause ./test/kubeadm/burn
	@go build -ldflags '-s -w' -o '$(NODE)/bin/etcd' go.etcd.io/etcd/server/v3
	@go -C hack/image build -o '$(TOOLS)/' .
	@test/kubeadm/images.sh

# The test loads the images into Docker and removes them, so they get a name that no image of yours has.
test-kubeadm: override IMAGE_REPOSITORY := release.kube-hpa.test
test-kubeadm: override ARCHES = $(shell go env GOARCH)
test-kubeadm: release node ## Install a release on a kubeadm node in Docker in each way, and roll it back
	for test in $(KUBEADM_TESTS); do test/kubeadm/with-node.sh go $(GO_TEST) -tags=kubeadm -v ./test/kubeadm -run $$test || exit; done

verify: vet lint links ## Run vet, lint, links and every hack/verify-*.sh
	@for script in hack/verify-*.sh; do echo $$script; bash $$script || exit; done

vet: ## Compile and vet every package, tests included
	@for module in $(MODULES); do echo "go vet $$module"; go -C $$module vet -tags=kubeadm ./... || exit; done

lint: ## Run golangci-lint on all hand-written code
	@go -C hack/golangci-lint build -ldflags '-s -w' -o '$(TOOLS)/' tool
	@for module in $(MODULES); do echo "golangci-lint $$module"; \
		(cd $$module && '$(TOOLS)/golangci-lint' run --config '$(CURDIR)/.golangci.yaml') || exit; done

links: ## Check the links of the manual, and those to it from any other file
	@git ls-files -z ':!hack/links' | xargs -0 go run ./hack/links

update: ## Regenerate files and tidy modules, with the update twin of each hack/verify-*.sh
	@for script in $(subst verify-,update-,$(wildcard hack/verify-*.sh)); do echo $$script; bash $$script || exit; done

release: ## Write archives, images, the chart and checksums to _output/release, for each of ARCHES and PLUGIN_PLATFORMS
	@VERSION='$(VERSION)' IMAGE_REPOSITORY='$(IMAGE_REPOSITORY)' BASE_IMAGE='$(BASE_IMAGE)' \
		PLUGIN_PLATFORMS='$(PLUGIN_PLATFORMS)' RELEASE_URL='$(RELEASE_URL)' hack/release.sh $(ARCHES)

push: ## Push the images in _output/release, or only IMAGE, each as one for all of its architectures
	@go -C hack/image run . -push '$(OUT)'/release/$(IMAGE)*.image.tar

clean: ## Remove _output
	rm -rf '$(OUT)'
