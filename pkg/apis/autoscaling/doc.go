// +k8s:deepcopy-gen=package

// Package autoscaling holds the API server's internal form of a HorizontalPodAutoscaler,
// which every served version converts to and from.
package autoscaling
