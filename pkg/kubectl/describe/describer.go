// Package describe adds kube-hpa's fields and annotations to the output of kubectl describe hpa.
package describe

import (
	"context"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	stock "k8s.io/kubectl/pkg/describe"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/api/client/clientset"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

// Wrap returns next, with its describer for HPAs extended.
func Wrap(next stock.DescriberFunc) stock.DescriberFunc {
	return func(getter genericclioptions.RESTClientGetter, mapping *meta.RESTMapping) (stock.ResourceDescriber, error) {
		base, err := next(getter, mapping)
		resource := mapping.Resource.GroupResource()
		if err != nil || resource != hpav2.Resource(customkind.Plural) && resource != customkind.Resource {
			return base, err
		}
		config, err := getter.ToRESTConfig()
		if err != nil {
			return nil, err
		}
		if resource == customkind.Resource {
			return newCustomDescriber(base, config)
		}
		client, err := clientset.NewForConfig(config)
		return &describer{base: base, client: client}, err
	}
}

type describer struct {
	base   stock.ResourceDescriber
	client clientset.Interface
}

// Describe leaves every line of the stock output as it is, and adds none for an HPA that uses nothing of kube-hpa's.
func (d *describer) Describe(namespace, name string, settings stock.DescriberSettings) (string, error) {
	text, err := d.base.Describe(namespace, name, settings)
	if err != nil {
		return "", err
	}
	hpa, err := d.client.AutoscalingV2().HorizontalPodAutoscalers(namespace).Get(context.Background(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		// The server has only autoscaling/v1, whose annotations are in the text.
		return text, nil
	} else if err != nil {
		return "", err
	}
	return withSection(text, hpa, time.Now()), nil
}

func withSection(text string, hpa *hpav2.HorizontalPodAutoscaler, now time.Time) string {
	before, after := split(text)
	return before + section(hpa, valueColumn(before), now) + after
}

// split cuts the text after the replica counts, which the conditions and events follow.
func split(text string) (before, after string) {
	for _, heading := range []string{"\nConditions:\n", "\nEvents:"} {
		if i := strings.Index(text, heading); i >= 0 {
			return text[:i+1], text[i+1:]
		}
	}
	return text, ""
}

var lastLabel = regexp.MustCompile(`([^\n:]*: +)[^\n]*\n$`)

// valueColumn returns where the value of the text's last line starts, for the next lines to follow.
func valueColumn(text string) int {
	if match := lastLabel.FindStringSubmatch(text); match != nil {
		return len(match[1])
	}
	return 0
}
