// Package convert is kubectl hpa convert, which prints HPAs as those of the other kind.
package convert

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/yaml"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

type options struct {
	choice *live.Choice
	files  []string
	to     string
	output cli.Output
}

// NewCommand returns kubectl hpa convert.
func NewCommand(connection *genericclioptions.ConfigFlags) *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "convert [NAME...]",
		Short: "Print native HPAs as those of autoscaling.kube-hpa.io, or back",
		Long: `Print native HPAs as those of autoscaling.kube-hpa.io/v2 (khpa), or back. It changes nothing.
Other objects in a file are printed too. A native HPA needs no conversion if it has the label kube-hpa.io/enabled=true.`,
		Example: `  # Start a dry run beside the HPA "web", then let it take over
  kubectl hpa convert web | kubectl apply -f -
  kubectl delete hpa web

  # Go back
  kubectl hpa convert --to hpa web | kubectl apply -f -

  # Convert manifests, without a cluster
  kubectl hpa convert -f app.yaml`,
		RunE: o.run,
	}
	o.choice = live.NewChoice(cmd, connection)
	o.output.AddFlag(cmd)
	cmd.Flags().StringVar(&o.to, "to", customkind.ShortName, "The kind to print: khpa, or hpa for the native one")
	_ = cmd.RegisterFlagCompletionFunc("to", cobra.FixedCompletions([]string{customkind.ShortName, customkind.NativeShortName}, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().StringArrayVarP(&o.files, "filename", "f", nil, "Convert the manifests in a file, under a directory or, for -, in standard input")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	cmd.MarkFlagsMutuallyExclusive("filename", "selector")
	cmd.MarkFlagsMutuallyExclusive("filename", "all-namespaces")
	return cmd
}

func (o *options) run(cmd *cobra.Command, args []string) error {
	c := &conversion{}
	switch o.to {
	case customkind.ShortName, customkind.GroupVersion.String():
	case customkind.NativeShortName, hpav2.SchemeGroupVersion.String():
		c.toNative = true
	default:
		return fmt.Errorf("--to must be khpa or hpa, not %q", o.to)
	}
	var err error
	if len(o.files) > 0 {
		// A shell turns -f *.yaml into one flag and arguments.
		err = c.addFiles(cmd, append(o.files, args...))
	} else {
		o.choice.Names = args
		err = c.addLive(cmd, o.choice)
	}
	if err != nil {
		return err
	}
	if !c.toNative {
		cli.Note(cmd.ErrOrStderr(), "Note: where the chart has its webhook, the label %s=true is the better way. Whatever looks for the native HPA "+
			"stops working once that is deleted: Flagger, a CronHPA, and adapters that take their queries from it, such as Datadog's and Zalando's.", served.Label)
	}
	for _, warning := range c.warnings {
		cli.Note(cmd.ErrOrStderr(), "Warning: %s", warning)
	}
	return o.print(cmd, c.objects)
}

func (c *conversion) addFiles(cmd *cobra.Command, paths []string) error {
	var problems []error
	set, err := manifest.Visit(paths, metav1.NamespaceDefault, cmd.InOrStdin(), func(object *unstructured.Unstructured, h *manifest.HPA) {
		switch {
		case h == nil:
			problems = append(problems, c.keep(object))
		case h.Stored == nil:
			problems = append(problems, fmt.Errorf("%s: HPA %q: %s", h.File, h.Name, strings.Join(h.Errors, "; ")))
		default:
			problems = append(problems, c.addManifest(object, h.Stored))
		}
	})
	if err != nil {
		return err
	}
	// Printing the rest would lose these without a trace.
	for _, unread := range set.Unread {
		problems = append(problems, errors.New(unread))
	}
	if set.Objects == 0 {
		problems = append(problems, errors.New("the input has no Kubernetes object"))
	}
	return errors.Join(problems...)
}

func (c *conversion) addLive(cmd *cobra.Command, choice *live.Choice) error {
	cluster, err := live.Connect(choice.Connection, nil, live.DefaultMetricsQPS)
	if err != nil {
		return err
	}
	choice.Kind = customkind.NativeShortName
	if c.toNative {
		choice.Kind = customkind.ShortName
	}
	chosen, err := choice.Resolve(cmd.Context(), cluster)
	if err != nil {
		return err
	}
	c.warnings = chosen.Unread
	for _, hpa := range chosen.HPAs() {
		if cause := scaling.InvalidCause(hpa); cause != "" {
			return fmt.Errorf("the spec of %s/%s is invalid: %s", hpa.Namespace, hpa.Name, cause)
		}
		if len(hpa.OwnerReferences) > 0 {
			owner := hpa.OwnerReferences[0]
			c.warn(hpa, "it is left out, because %s %s owns it and would create it again", owner.Kind, owner.Name)
			continue
		}
		exported, err := manifest.Export(hpa)
		if err != nil {
			return err
		}
		if err := c.add(exported, hpa); err != nil {
			return err
		}
	}
	if chosen.Count == 0 {
		return fmt.Errorf("there is no %s to convert in %s", choice.Kind, choice.Place())
	}
	return nil
}

// print writes YAML documents, or a List in JSON.
func (o *options) print(cmd *cobra.Command, objects []json.RawMessage) error {
	if o.output == "json" {
		list := struct {
			APIVersion string            `json:"apiVersion"`
			Items      []json.RawMessage `json:"items"`
			Kind       string            `json:"kind"`
		}{"v1", append([]json.RawMessage{}, objects...), "List"}
		return o.output.Print(cmd.OutOrStdout(), list, nil)
	}
	// A pipe to kubectl apply gets all or nothing.
	var text bytes.Buffer
	for i, object := range objects {
		document, err := yaml.JSONToYAML(object)
		if err != nil {
			return err
		}
		if i > 0 {
			text.WriteString("---\n")
		}
		text.Write(document)
	}
	_, err := text.WriteTo(cmd.OutOrStdout())
	return err
}
