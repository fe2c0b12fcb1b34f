package live

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Choice is the HPAs that a command line names.
type Choice struct {
	Connection    genericclioptions.RESTClientGetter
	AllNamespaces bool
	Selector      string
	Names         []string
}

// NewChoice adds -A and -l to a command, and the completion of names.
func NewChoice(cmd *cobra.Command, connection genericclioptions.RESTClientGetter) *Choice {
	c := &Choice{Connection: connection}
	cmd.Flags().BoolVarP(&c.AllNamespaces, "all-namespaces", "A", false, "Take the HPAs of all namespaces")
	cmd.Flags().StringVarP(&c.Selector, "selector", "l", "", "Take the HPAs that have these labels, such as team=shop")
	cmd.ValidArgsFunction = c.complete
	return c
}

func (c *Choice) complete(cmd *cobra.Command, given []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	namespace, _, _ := c.Connection.ToRawKubeConfigLoader().Namespace()
	if cluster, err := Connect(c.Connection, nil, DefaultMetricsQPS); err == nil {
		hpas, _ := cluster.HPAs(cmd.Context(), namespace)
		for _, hpa := range hpas {
			if !slices.Contains(given, hpa.Name) {
				names = append(names, hpa.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// Group is the HPAs of one namespace, of which at least one is chosen.
type Group struct {
	all    []*hpav2.HorizontalPodAutoscaler
	chosen []int
}

// Open returns a namespace of which nothing has been read yet, and its chosen HPAs.
func (g Group) Open(c *Cluster) (n *Namespace, chosen []*Autoscaler) {
	n = c.Namespace(g.all, len(g.chosen))
	for _, i := range g.chosen {
		chosen = append(chosen, n.Autoscalers[i])
	}
	return n, chosen
}

// Chosen is the result of a Choice.
type Chosen struct {
	Groups []Group
	Count  int
	// Unread says which HPAs this user could not list.
	Unread []string
}

// Resolve lists the HPAs, and those beside them, since they may select the same pods.
func (c *Choice) Resolve(ctx context.Context, cluster *Cluster) (*Chosen, error) {
	selector, err := labels.Parse(c.Selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	names := make([]string, len(c.Names))
	for i, name := range c.Names {
		// kubectl get -o name prints the resource before the name.
		names[i] = name[strings.LastIndex(name, "/")+1:]
	}
	chosen := &Chosen{}
	hpas, err := c.list(ctx, cluster, names, chosen)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(hpas, func(hpa *hpav2.HorizontalPodAutoscaler) bool { return hpa.Name == name }) {
			return nil, fmt.Errorf("there is no HPA %q in %s", name, c.Place())
		}
	}

	slices.SortStableFunc(hpas, func(a, b *hpav2.HorizontalPodAutoscaler) int { return strings.Compare(a.Namespace, b.Namespace) })
	var g Group
	for i, hpa := range hpas {
		if selector.Matches(labels.Set(hpa.Labels)) && (len(names) == 0 || slices.Contains(names, hpa.Name)) {
			g.chosen = append(g.chosen, len(g.all))
			chosen.Count++
		}
		if g.all = append(g.all, hpa); i+1 == len(hpas) || hpas[i+1].Namespace != hpa.Namespace {
			if len(g.chosen) > 0 {
				chosen.Groups = append(chosen.Groups, g)
			}
			g = Group{}
		}
	}
	return chosen, nil
}

// Place says where HPAs are looked for.
func (c *Choice) Place() string {
	if c.AllNamespaces {
		return "any namespace"
	}
	namespace, _, _ := c.Connection.ToRawKubeConfigLoader().Namespace()
	return "namespace " + namespace
}

// list settles for less when it is refused: the current namespace in place of all, and the named HPAs in place of that.
func (c *Choice) list(ctx context.Context, cluster *Cluster, names []string, chosen *Chosen) ([]*hpav2.HorizontalPodAutoscaler, error) {
	namespace, _, err := c.Connection.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	if c.AllNamespaces {
		hpas, err := cluster.HPAs(ctx, "")
		if !apierrors.IsForbidden(err) {
			return hpas, err
		}
		chosen.Unread = append(chosen.Unread, fmt.Sprintf("only namespace %s is covered: %v", namespace, err))
	}
	hpas, err := cluster.HPAs(ctx, namespace)
	if !apierrors.IsForbidden(err) || len(names) == 0 {
		return hpas, err
	}
	chosen.Unread = append(chosen.Unread, fmt.Sprintf("other HPAs may select the same pods: %v", err))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		hpa, err := cluster.HPA(ctx, namespace, name)
		if err != nil {
			return nil, err
		}
		hpas = append(hpas, hpa)
	}
	return hpas, nil
}
