# The Kubernetes release is the one in go.mod. HPA_RELEASE counts our releases on top of it.
KUBE_VERSION := $(shell awk '$$1 == "k8s.io/kubernetes" { print $$2 }' go.mod)
HPA_RELEASE := 1
VERSION := $(KUBE_VERSION)+hpa.$(HPA_RELEASE)

# Builds, tests and linters share these settings, so that Kubernetes is compiled only once.
export CGO_ENABLED := 0
export GOFLAGS := $(GOFLAGS) -buildvcs=false

OUT := $(CURDIR)/_output
BIN := $(OUT)/bin
TOOLS := $(OUT)/tools
STAGING := staging/src/github.com/kube-hpa/api
KUBE_BINARIES := kube-apiserver kube-controller-manager kubectl

# $(call ldflags,VERSION). Only a release sets COMMIT: otherwise each commit would relink.
version_part = $(word $(1),$(subst ., ,$(KUBE_VERSION:v%=%)))
ldflags = -s -w $(foreach package,k8s.io/component-base/version k8s.io/client-go/pkg/version,\
	-X $(package).gitVersion=$(1) -X $(package).gitCommit=$(COMMIT) \
	-X $(package).gitMajor=$(call version_part,1) -X $(package).gitMinor=$(call version_part,2))

# Every target is phony: go knows what is out of date, and leaves the rest alone.
.PHONY: help build $(KUBE_BINARIES) local-up-binary stock etcd metrics-server test-binaries
.DEFAULT_GOAL := help

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z].*:.*## / { printf "  %-24s %s\n", $$1, $$2 }' Makefile

build: ## Build kube-apiserver, kube-controller-manager, kubectl and local-up into _output/bin
	@echo "Building $(VERSION). A first build compiles Kubernetes, which takes minutes."
	@go build -ldflags '$(call ldflags,$(VERSION))' -o '$(BIN)/' ./cmd/...

kube-apiserver: ## Build only the API server
kube-controller-manager: ## Build only the controller manager
kubectl: ## Build only kubectl
$(KUBE_BINARIES) local-up-binary:
	@go build -ldflags '$(call ldflags,$(VERSION))' -o '$(BIN)/' ./cmd/$(@:-binary=)

stock: ## Build the three unmodified binaries into _output/stock, for comparison
	@echo "Building stock $(KUBE_VERSION)."
	@go build -ldflags '$(call ldflags,$(KUBE_VERSION))' -o '$(OUT)/stock/' ./test/stock/...

etcd:
	@echo "Building etcd."
	@go build -ldflags '-s -w' -o '$(TOOLS)/' ./test/cluster/etcd

metrics-server:
	@echo "Building metrics-server. A first build takes minutes."
	@go -C hack/metrics-server build -ldflags '-s -w' -o '$(TOOLS)/' tool

test-binaries: build stock etcd metrics-server ## Build all that the tests run, to use go test directly
