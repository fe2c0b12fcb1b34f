package autoscaling

import (
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
)

// AddConversion registers a typed conversion from *In to *Out.
func AddConversion[In, Out any](s *runtime.Scheme, convert func(*In, *Out, conversion.Scope) error) error {
	return s.AddConversionFunc((*In)(nil), (*Out)(nil), func(in, out any, scope conversion.Scope) error {
		return convert(in.(*In), out.(*Out), scope)
	})
}

// ConvertItems converts the items of a list. A nil list stays nil.
func ConvertItems[In, Out any](in []In, out *[]Out, scope conversion.Scope, convert func(*In, *Out, conversion.Scope) error) error {
	*out = nil
	if in != nil {
		*out = make([]Out, len(in))
	}
	for i := range in {
		if err := convert(&in[i], &(*out)[i], scope); err != nil {
			return err
		}
	}
	return nil
}
