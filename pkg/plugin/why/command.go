// Package why is kubectl hpa why, which explains an HPA's count.
package why

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

type options struct {
	choice  *live.Choice
	manager *cli.Manager
	output  cli.Output
	fresh   bool
}

// List is the output for any choice of HPAs but one name.
type List struct {
	Items []Item `json:"items"`
}

// Item is the decision for one HPA.
type Item struct {
	APIVersion string               `json:"apiVersion"`
	Namespace  string               `json:"namespace"`
	Name       string               `json:"name"`
	Decision   *hpav2.ScaleDecision `json:"decision"`
}

// NewCommand returns kubectl hpa why.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "why [NAME...]",
		Short: "Explain an HPA's count: its metrics, its pods and what limits it",
		Long: `Explain an HPA's count: each metric's value, target and proposal, the pods that count, and what limits the count.

It shows the decision that kube-hpa's controller stored, if that is current. Otherwise it observes the
cluster and decides now, as that controller would. It then knows no earlier sync, so it shows a hold only
if the HPA's conditions report one.

A name that both kinds have means both. Write hpa/NAME or khpa/NAME for one.`,
		Example: `  # Explain the HPA "web"
  kubectl hpa why web

  # Decide now, for a manager that has another tolerance
  kubectl hpa why web --fresh --tolerance=0.05

  # Print the decision for a script
  kubectl hpa why web -o json`,
		RunE: func(cmd *cobra.Command, names []string) error {
			o.choice.Names = names
			return o.run(cmd)
		},
	}
	o.choice, o.manager = live.NewChoice(cmd, connection), cli.NewManager(cmd.Flags())
	o.output.AddFlag(cmd)
	cmd.Flags().BoolVar(&o.fresh, "fresh", false, "Observe and decide now, even if a current decision is stored")
	return cmd
}

func (o *options) run(cmd *cobra.Command) error {
	if err := o.manager.Complete(); err != nil {
		return err
	}
	cluster, err := live.Connect(o.choice.Connection, &o.manager.Config, live.DefaultMetricsQPS)
	if err != nil {
		return err
	}
	chosen, err := o.choice.Resolve(cmd.Context(), cluster)
	if err != nil {
		return err
	}
	if chosen.Count == 0 {
		cli.Note(cmd.ErrOrStderr(), "No HPAs found in %s.", o.choice.Place())
	}

	list, unread, assumed := List{Items: []Item{}}, sets.New(chosen.Unread...), false
	var texts []string
	for _, group := range chosen.Groups {
		namespace, autoscalers := group.Open(cluster)
		for _, a := range autoscalers {
			e := o.explain(cmd.Context(), namespace, a)
			list.Items = append(list.Items, Item{cmp.Or(a.APIVersion, hpav2.SchemeGroupVersion.String()), a.Namespace, a.Name, e.shown.Status.LastScaleDecision})
			texts = append(texts, e.text())
			unread.Insert(e.Unread...)
			assumed = assumed || !e.stored
		}
	}
	for _, note := range sets.List(unread) {
		cli.Note(cmd.ErrOrStderr(), "Warning: %s", note)
	}
	if assumption := fmt.Sprintf("Assumed of the manager: %s.", o.manager); assumed && o.output == "" {
		texts = append(texts, assumption+"\n")
	} else if assumed {
		cli.Note(cmd.ErrOrStderr(), "%s", assumption)
	}

	text := func() string { return strings.Join(texts, "\n") }
	if len(o.choice.Names) == 1 && len(list.Items) == 1 {
		return o.output.Print(cmd.OutOrStdout(), list.Items[0].Decision, text)
	}
	return o.output.Print(cmd.OutOrStdout(), list, text)
}
