package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/restmapper"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Choice is the HPAs that a command line names.
type Choice struct {
	Connection    genericclioptions.RESTClientGetter
	AllNamespaces bool
	Selector      string
	Names         []string
	// Kind is the short name of a kind, or empty for both.
	Kind string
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
	cluster, err := Connect(c.Connection, nil, DefaultMetricsQPS)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	for _, k := range cluster.kinds() {
		hpas, _ := k.list(cmd.Context(), namespace)
		for _, hpa := range hpas {
			if !slices.Contains(given, hpa.Name) {
				names = append(names, hpa.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

// name is an argument, such as web, khpa/web or deploy/web.
type name struct {
	// kind is a short name, or empty for both.
	kind, name string
	// workload is set, in lower case, if the name is that of an HPA's target.
	workload schema.GroupKind
}

// parseName also takes what kubectl get -o name prints.
func (c *Cluster) parseName(argument string) (name, error) {
	resource, object, found := strings.Cut(argument, "/")
	resource = strings.ToLower(resource)
	switch {
	case !found:
		return name{name: argument}, nil
	case resource == customkind.ShortName || strings.HasSuffix(resource, "."+customkind.Group):
		return name{kind: customkind.ShortName, name: object}, nil
	case strings.HasPrefix(resource, customkind.NativeShortName) || strings.HasPrefix(resource, "horizontalpodautoscaler"):
		return name{kind: customkind.NativeShortName, name: object}, nil
	}
	kind, err := restmapper.NewShortcutExpander(c.mapper, c.mapper.client, nil).KindFor(schema.ParseGroupResource(resource).WithVersion(""))
	if err != nil {
		return name{}, fmt.Errorf("%q is neither an HPA nor a workload: %w", argument, err)
	}
	return name{name: object, workload: observe.Lower(kind.GroupKind())}, nil
}

func (n name) matches(hpa *hpav2.HorizontalPodAutoscaler) bool {
	if n.workload.Empty() {
		return n.name == hpa.Name && isKind(hpa, n.kind)
	}
	return observe.KeyOf("", hpa.Spec.ScaleTargetRef) == observe.Key{Name: n.name, Kind: n.workload}
}

func (n name) String() string {
	if n.workload.Empty() {
		return strconv.Quote(n.name)
	}
	return fmt.Sprintf("for the %s %q", n.workload.Kind, n.name)
}

func isKind(hpa *hpav2.HorizontalPodAutoscaler, kind string) bool {
	return kind == "" || kind == customkind.ShortNameOf(hpa)
}

// Resolve lists the HPAs, and those beside them, since they may select the same pods.
func (c *Choice) Resolve(ctx context.Context, cluster *Cluster) (*Chosen, error) {
	selector, err := labels.Parse(c.Selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	var names []name
	for _, argument := range c.Names {
		n, err := cluster.parseName(argument)
		if err != nil {
			return nil, err
		}
		names = append(names, n)
	}
	chosen := &Chosen{}
	hpas, err := c.listKinds(ctx, cluster, names, chosen)
	if err != nil {
		return nil, err
	}
	for _, n := range names {
		if !slices.ContainsFunc(hpas, func(hpa *hpav2.HorizontalPodAutoscaler) bool { return n.matches(hpa) && isKind(hpa, c.Kind) }) {
			return nil, fmt.Errorf("there is no %s %s in %s", cmp.Or(c.Kind, "HPA"), n, c.Place())
		}
	}
	chosen.group(hpas, func(hpa *hpav2.HorizontalPodAutoscaler) bool {
		named := len(names) == 0 || slices.ContainsFunc(names, func(n name) bool { return n.matches(hpa) })
		return named && isKind(hpa, c.Kind) && selector.Matches(labels.Set(hpa.Labels))
	})
	chosen.readLabels(ctx, cluster)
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

// listKinds makes do with one kind if this user may not read the other, unless that is the one that was asked for.
func (c *Choice) listKinds(ctx context.Context, cluster *Cluster, names []name, chosen *Chosen) ([]*hpav2.HorizontalPodAutoscaler, error) {
	var all []*hpav2.HorizontalPodAutoscaler
	var refusals []error
	kinds := cluster.kinds()
	for _, k := range kinds {
		hpas, err := c.list(ctx, k, names, chosen)
		if apierrors.IsForbidden(err) && k.shortName != c.Kind {
			refusals = append(refusals, err)
			chosen.Unread = append(chosen.Unread, err.Error())
		} else if err != nil {
			return nil, err
		}
		all = append(all, hpas...)
	}
	if len(refusals) == len(kinds) {
		return nil, refusals[0]
	}
	return all, nil
}

// list settles for less when it is refused: the current namespace in place of all, and the named HPAs in place of that.
func (c *Choice) list(ctx context.Context, k kind, names []name, chosen *Chosen) ([]*hpav2.HorizontalPodAutoscaler, error) {
	namespace, _, err := c.Connection.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return nil, err
	}
	if c.AllNamespaces {
		hpas, err := k.list(ctx, "")
		if !apierrors.IsForbidden(err) {
			return hpas, err
		}
		chosen.Unread = append(chosen.Unread, fmt.Sprintf("only namespace %s is covered: %v", namespace, err))
	}
	hpas, refusal := k.list(ctx, namespace)
	if !apierrors.IsForbidden(refusal) || len(names) == 0 {
		return hpas, refusal
	}
	distinct := sets.New[string]()
	for _, n := range names {
		distinct.Insert(n.name)
	}
	for _, name := range sets.List(distinct) {
		hpa, err := k.get(ctx, namespace, name)
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		hpas = append(hpas, hpa)
	}
	chosen.Unread = append(chosen.Unread, fmt.Sprintf("other HPAs may select the same pods: %v", refusal))
	return hpas, nil
}
