package seeded

import (
	"strings"

	"pgregory.net/rapid"
)

var (
	keys   = rapid.SampledFrom([]string{"app", "tier", "example.com/track"})
	values = rapid.SampledFrom([]string{"a", "b", "in", ""})
)

// Labels generates label sets from few keys and values, so that Selectors often match.
func Labels() *rapid.Generator[map[string]string] { return rapid.MapOf(keys, values) }

// Selectors generates label selectors with every kind of requirement.
func Selectors() *rapid.Generator[string] {
	requirement := rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{"K=V", "K=V", "K==V", "K!=V", "K in (V,b)", "K notin (V)", "K", "!K"}).Draw(t, "form")
		return strings.NewReplacer("K", keys.Draw(t, "key"), "V", values.Draw(t, "value")).Replace(form)
	})
	return rapid.Map(rapid.SliceOfN(requirement, 1, 3), func(all []string) string { return strings.Join(all, ",") })
}
