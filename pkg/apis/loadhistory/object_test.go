package loadhistory

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	historyv1 "github.com/kube-hpa/api/loadhistory/v1"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/test/fixture"
	"github.com/kube-hpa/kube-hpa/test/pastload"
)

var web = &hpav2.HorizontalPodAutoscaler{
	ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "1"},
	Spec:       fixture.Spec("web", fixture.CPU(50), fixture.External("queue", fixture.Average("10"))),
}

// format1 returns an object as the first release that had the kind stored it. The file must never change.
// Each load has the two hours from midnight on 1 January 2027, and 1,000 times the number of the minute, counted from 1.
func format1(t *testing.T) *historyv1.LoadHistory {
	text, err := os.ReadFile("testdata/format-1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	object := &historyv1.LoadHistory{}
	if err := yaml.UnmarshalStrict(text, object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestFormat1OpensWhole(t *testing.T) {
	subject, object := SubjectOf(web), format1(t)
	loads, err := subject.Decode(object)
	if err != nil || len(loads) != 2 || object.Name != subject.ObjectName() {
		t.Fatalf("%s has %d loads, and the error %v", object.Name, len(loads), err)
	}
	config := scaling.DefaultConfig()
	for i, metric := range config.Settings(web, time.Now()).Spec.Metrics {
		if loads[i].Key != metric.LoadKey() {
			t.Errorf("the load of %q is stored as %q", metric.LoadKey(), loads[i].Key)
		}
		minute := 0
		for at, demand := range loads[i].Series.Points() {
			if !at.Equal(time.Date(2027, 1, 1, 0, minute, 0, 0, time.UTC)) || math.Abs(demand/float64(1000*(minute+1))-1) > 0.02 {
				t.Fatalf("minute %d is %g at %s", minute, demand, at)
			}
			minute++
		}
		if minute != 120 {
			t.Errorf("%s has %d minutes", loads[i].Key, minute)
		}
	}
}

func TestDecodeTakesOnlyWhatItCanUse(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*historyv1.LoadHistory)
		loads int
		err   error
	}{
		"a newer format":   {func(o *historyv1.LoadHistory) { o.Format, o.Target = Format+1, "" }, 0, ErrNewerFormat},
		"no format":        {func(o *historyv1.LoadHistory) { o.Format = 0 }, 0, ErrDamaged},
		"another target":   {func(o *historyv1.LoadHistory) { o.Target = "statefulset.apps/web" }, 0, nil},
		"one changed byte": {func(o *historyv1.LoadHistory) { o.Loads[0].Data[20]++ }, 1, ErrDamaged},
		"one empty load":   {func(o *historyv1.LoadHistory) { o.Loads[1].Data = nil }, 1, ErrDamaged},
		"too many loads":   {func(o *historyv1.LoadHistory) { o.Loads = slices.Repeat(o.Loads, 1000) }, decision.MaxLoads, nil},
	} {
		object := format1(t)
		c.edit(object)
		if loads, err := SubjectOf(web).Decode(object); len(loads) != c.loads || !errors.Is(err, c.err) {
			t.Errorf("%s: got %d loads and the error %v, want %d and %v", name, len(loads), err, c.loads, c.err)
		}
	}
}

func TestEachHPAHasAValidNameOfItsOwn(t *testing.T) {
	names, long := sets.New[string](), strings.Repeat("a.", 125)
	for _, apiVersion := range []string{"autoscaling/v2", "autoscaling.kube-hpa.io/v2"} {
		for _, hpa := range []string{"web", "hpa-web", "khpa-web", long[:249], long + "one", long + "two"} {
			name := Subject{APIVersion: apiVersion, Name: hpa}.ObjectName()
			if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 || names.Has(name) {
				t.Errorf("the name %s is taken, or has the problems %v", name, problems)
			}
			names.Insert(name)
		}
	}
}

func TestLargestObjectFitsInEtcd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	loads := pastload.Of(web, 30*pastload.Day, func(time.Time) float64 { return math.Exp(30 * random.Float64()) })
	text, err := json.Marshal(SubjectOf(web).Encode(slices.Repeat(loads, 100)))
	if err != nil || len(text) > 1<<20 {
		t.Errorf("it has %d bytes, and the error %v", len(text), err)
	}
}
