apiVersion: v2
name: kube-hpa
description: A better controller for HorizontalPodAutoscalers, beside that of Kubernetes
# hack/update-deploy.sh sets both versions.
version: 1.37.304
appVersion: v1.37.3+hpa.4
kubeVersion: ">=1.30.0-0"
keywords: [autoscaling, hpa]
