package simulate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/resource"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// liveSubjects returns the HPAs of those names in the cluster.
func (in *Input) liveSubjects(cmd *cobra.Command, names []string) (subjects []*Subject, err error) {
	in.cluster, err = live.Connect(in.connection, &in.Manager.Config, live.DefaultMetricsQPS)
	if err != nil {
		return nil, fmt.Errorf("%w; or give a manifest with -f", err)
	}
	choice := &live.Choice{Connection: in.connection, Names: names}
	chosen, err := choice.Resolve(cmd.Context(), in.cluster)
	if err != nil {
		return nil, err
	}
	if chosen.Count > maxSubjects {
		return nil, fmt.Errorf("there are %d HPAs, and the limit is %d", chosen.Count, maxSubjects)
	}
	for _, group := range chosen.Groups {
		namespace, autoscalers := group.Open(in.cluster)
		for _, a := range autoscalers {
			s, err := liveSubject(a.HorizontalPodAutoscaler)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", a.Name, err)
			}
			s.Runner, s.Mode = a.Runner, a.Mode
			for _, note := range in.addLivePod(cmd, s, namespace.ObservePods(cmd.Context(), a)) {
				cli.Note(cmd.ErrOrStderr(), "Note: %s: %s", a.Name, note)
			}
			subjects = append(subjects, s)
		}
	}
	return subjects, nil
}

func liveSubject(hpa *hpav2.HorizontalPodAutoscaler) (*Subject, error) {
	if cause := scaling.InvalidCause(hpa); cause != "" {
		return nil, errors.New("the spec is invalid: " + cause)
	}
	stored := hpa.DeepCopy()
	stored.Status = hpav2.HorizontalPodAutoscalerStatus{}
	stored.ManagedFields = nil
	written, err := manifest.Export(hpa)
	if err != nil {
		return nil, err
	}
	return &Subject{
		HPA:     &manifest.HPA{Namespace: hpa.Namespace, Name: hpa.Name, Custom: customkind.Is(hpa), Stored: stored},
		Written: written, Live: hpa,
	}, nil
}

// addLivePod takes the newest pod, since new ones will be like it. It returns notes for the user.
func (in *Input) addLivePod(cmd *cobra.Command, s *Subject, o *live.Observation) (notes []string) {
	s.withScaledObject = func(name string) (*manifest.Set, error) { return in.readScaledObject(s.Namespace, name) }
	if o.Target.Scale == nil {
		return []string{"cannot read the target: " + o.Input.TargetError}
	}
	pods := o.OwnPods(cmd.Context())
	for _, pod := range pods {
		s.podNames = append(s.podNames, pod.Name)
	}
	switch {
	case !slices.ContainsFunc(o.Settings.Spec.Metrics, decision.Metric.IsResource):
		return o.Unread
	case len(pods) == 0:
		return append(o.Unread, in.addTemplate(s, o.Target.Scale))
	}
	newest := newest(pods)
	s.pod, s.template = newest.Pod, newest.Stored
	for _, m := range o.Settings.Spec.Metrics {
		request, _ := newest.Request(&m)
		differs := func(pod live.Pod) bool {
			other, _ := pod.Request(&m)
			return other.Cmp(request) != 0
		}
		if m.IsResource() && slices.ContainsFunc(pods, differs) {
			notes = append(notes, fmt.Sprintf("the pods differ in their requests for %s; that of the newest, %s, counts", FullName(&m), newest.Name))
		}
	}
	return append(notes, o.Unread...)
}

func (in *Input) readObjects(namespace string, kindAndName ...string) ([]*resource.Info, error) {
	return resource.NewBuilder(in.connection).Unstructured().NamespaceParam(namespace).ResourceTypeOrNameArgs(true, kindAndName...).Flatten().Do().Infos()
}

// addTemplate is for a target that has no pod now. It returns a note for the user.
func (in *Input) addTemplate(s *Subject, target *observe.Scale) string {
	workloads, errWorkload := in.readObjects(s.Namespace, target.Kind.Resource.String(), target.Name)
	limitRanges, errLimits := in.readObjects(s.Namespace, "limitranges")
	set, errObjects := manifest.FromCluster(append(workloads, limitRanges...))
	if err := errors.Join(errWorkload, errLimits, errObjects); err != nil {
		return "no pod shows the requests, and neither can the target's template: " + err.Error()
	}
	in.addWorkload(s, set.Apply())
	return "no pod shows the requests, so those of the target's template and the LimitRanges count; a webhook may add others"
}
