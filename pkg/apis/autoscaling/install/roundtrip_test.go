package install_test

import (
	"bytes"
	"math/rand"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	"k8s.io/apimachinery/pkg/api/apitesting/roundtrip"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"
	stockfuzzer "k8s.io/kubernetes/pkg/apis/autoscaling/fuzzer"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install"
	"sigs.k8s.io/randfill"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
)

const seeds = 200

var (
	versions   = []schema.GroupVersion{hpav2.SchemeGroupVersion, autoscalingv1.SchemeGroupVersion}
	mediaTypes = []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf}
)

// defaultedFiller makes objects that are defaulted and that v1 can hold, as stock's own round trips do.
func defaultedFiller(seed int64) *randfill.Filler {
	return fuzzer.FuzzerFor(fuzzer.MergeFuzzerFuncs(metafuzzer.Funcs, stockfuzzer.Funcs), rand.NewSource(seed), install.Codecs).
		NilChance(0.3).NumElements(0, 3).SkipFieldsWithPattern(regexp.MustCompile("^DiscardedAnnotations$"))
}

// anyFiller makes objects of any shape, valid or not.
func anyFiller(seed int64) *randfill.Filler {
	return fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(seed), install.Codecs).NilChance(0.3).NumElements(0, 3)
}

func encode(t *testing.T, codecs serializer.CodecFactory, mediaType string, version schema.GroupVersion, obj runtime.Object) []byte {
	t.Helper()
	info, _ := runtime.SerializerInfoForMediaType(codecs.SupportedMediaTypes(), mediaType)
	data, err := runtime.Encode(codecs.EncoderForVersion(info.Serializer, version), obj)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(t *testing.T, codecs serializer.CodecFactory, data []byte) runtime.Object {
	t.Helper()
	obj, err := runtime.Decode(codecs.UniversalDecoder(), data)
	if err != nil {
		t.Fatal(err)
	}
	return obj
}

// Each kind goes from the internal form through v1 and v2, in JSON and protobuf, and back.
func TestRoundTrip(t *testing.T) {
	for seed := range int64(4) {
		for _, kind := range []string{"HorizontalPodAutoscaler", "HorizontalPodAutoscalerList"} {
			roundtrip.RoundTripSpecificKind(t, autoscaling.SchemeGroupVersion.WithKind(kind), install.Scheme, install.Codecs, defaultedFiller(seed), nil)
		}
	}
}

// An object of stock's that we read and write again has the bytes that stock would write, defaults
// included. A field that stock gains is filled here, and so fails this test until our types have it.
func TestObjectWithoutAddedFieldsHasStockBytes(t *testing.T) {
	for seed := range int64(seeds) {
		for _, version := range versions {
			var hpa stock.HorizontalPodAutoscaler
			if version == hpav2.SchemeGroupVersion {
				anyFiller(seed).Fill(&hpa)
			} else {
				defaultedFiller(seed).Fill(&hpa)
			}
			for _, mediaType := range mediaTypes {
				sent := encode(t, legacyscheme.Codecs, mediaType, version, &hpa)
				want := encode(t, legacyscheme.Codecs, mediaType, version, decode(t, legacyscheme.Codecs, sent))
				got := encode(t, install.Codecs, mediaType, version, decode(t, install.Codecs, sent))
				if !bytes.Equal(want, got) {
					t.Fatalf("seed %d, %s as %s (-stock +ours):\n%s", seed, version, mediaType, cmp.Diff(want, got))
				}
			}
		}
	}
}

func TestStockReadsAllButTheAddedFields(t *testing.T) {
	for seed := range int64(seeds) {
		var hpa autoscaling.HorizontalPodAutoscaler
		defaultedFiller(seed).Fill(&hpa)
		for _, mediaType := range mediaTypes {
			read := decode(t, legacyscheme.Codecs, encode(t, install.Codecs, mediaType, hpav2.SchemeGroupVersion, &hpa))
			want := encode(t, legacyscheme.Codecs, runtime.ContentTypeJSON, hpav2.SchemeGroupVersion, &hpa.HorizontalPodAutoscaler)
			got := encode(t, legacyscheme.Codecs, runtime.ContentTypeJSON, hpav2.SchemeGroupVersion, read)
			if !bytes.Equal(want, got) {
				t.Fatalf("seed %d as %s (-want +got):\n%s", seed, mediaType, cmp.Diff(want, got))
			}
		}
	}
}

// Conversion works on objects of the watch cache, whose maps other requests are reading.
func TestConversionLeavesItsInputAlone(t *testing.T) {
	annotations := map[string]string{"mine": "stays", autoscaling.SyncPeriodAnnotation: "5"}
	internal := &autoscaling.HorizontalPodAutoscaler{AddedSpec: autoscaling.AddedSpec{SelectionStrategy: new(hpav2.OwnerReferences)}}
	v1, v2 := &autoscalingv1.HorizontalPodAutoscaler{}, &hpav2.HorizontalPodAutoscaler{}
	internal.Annotations, v1.Annotations, v2.Annotations = annotations, annotations, annotations

	for _, pair := range [][2]runtime.Object{
		{internal, &autoscalingv1.HorizontalPodAutoscaler{}},
		{internal, &hpav2.HorizontalPodAutoscaler{}},
		{v1, &autoscaling.HorizontalPodAutoscaler{}},
		{v2, &autoscaling.HorizontalPodAutoscaler{}},
	} {
		before := pair[0].DeepCopyObject()
		if err := install.Scheme.Convert(pair[0], pair[1], nil); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(before, pair[0]); diff != "" {
			t.Errorf("converting %T to %T changed the input:\n%s", pair[0], pair[1], diff)
		}
	}
}
