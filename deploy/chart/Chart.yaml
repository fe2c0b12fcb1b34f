apiVersion: v2
name: kube-hpa
description: A better HorizontalPodAutoscaler, as a custom resource and its controller
# hack/update-deploy.sh sets both versions.
version: 1.37.3-hpa.4
appVersion: v1.37.3+hpa.4
kubeVersion: ">=1.30.0-0"
keywords: [autoscaling, hpa]
