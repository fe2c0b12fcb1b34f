package why

import (
	"cmp"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

// Source says who made a decision.
type Source string

const (
	// Stored is a decision of the cluster's controller.
	Stored Source = "stored"
	// Computed is one that the plugin made by kube-hpa's rules, and that nobody applies.
	Computed Source = "computed"
	// None is for an HPA of which the plugin could not read enough.
	None Source = "none"
)

// Context is what a script needs to know beside a decision.
type Context struct {
	Source     Source      `json:"source"`
	Controller live.Runner `json:"controller"`
	// Status is what the cluster's controller did. It is left out if the decision is that.
	Status   *hpav2.HorizontalPodAutoscalerStatus `json:"status,omitempty"`
	Findings []assess.Finding                     `json:"findings,omitempty"`
}

// List is the output for any choice of HPAs but one name.
type List struct {
	Items []Item `json:"items"`
}

// Item is the decision for one HPA.
type Item struct {
	APIVersion string `json:"apiVersion"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Context
	Decision *hpav2.ScaleDecision `json:"decision"`
}

// Single is the output for one name.
type Single struct {
	Context
	*hpav2.ScaleDecision
}

func (e *explanation) item() Item {
	item := Item{
		APIVersion: cmp.Or(e.APIVersion, hpav2.SchemeGroupVersion.String()), Namespace: e.Namespace, Name: e.Name,
		Context:  Context{Source: Computed, Controller: e.Runner, Status: &e.Status, Findings: e.findings},
		Decision: e.shown.Status.LastScaleDecision,
	}
	if e.stored {
		item.Source, item.Status = Stored, nil
	} else if item.Decision == nil {
		item.Source = None
	}
	return item
}

func (i Item) single() Single { return Single{i.Context, i.Decision} }
