package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kube-hpa/kube-hpa/cmd/kube-hpa-controller/app"
	"github.com/kube-hpa/kube-hpa/pkg/plugin"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/assess"
)

func findingRows() [][]string {
	rows := [][]string{{"Code", "Severity", "In", "Meaning"}}
	for _, kind := range assess.Kinds() {
		var places []string
		for view, name := range map[assess.View]string{assess.Top: "top", assess.Why: "why", assess.Check: "check"} {
			if kind.InCluster() && kind.Views&view != 0 {
				places = append(places, name)
			}
		}
		slices.Sort(places)
		if kind.InFiles() {
			places = append(places, "files")
		}
		rows = append(rows, []string{code(string(kind.Code)), string(kind.Severity), strings.Join(places, ", "), capital(kind.Cause)})
	}
	return rows
}

// pluginFlagRows gives a flag that is the same in several commands one row.
func pluginFlagRows() [][]string {
	type flag struct{ name, usage string }
	commands := map[flag][]string{}
	for _, command := range plugin.NewCommand().Commands() {
		command.LocalFlags().VisitAll(func(f *pflag.Flag) {
			key := flag{withDefault(f), f.Usage}
			commands[key] = append(commands[key], command.Name())
		})
	}
	byName := func(a, b flag) int { return strings.Compare(a.name+a.usage, b.name+b.usage) }
	rows := [][]string{{"Flag", "Of", "Meaning"}}
	for _, f := range slices.SortedFunc(maps.Keys(commands), byName) {
		rows = append(rows, []string{f.name, strings.Join(commands[f], ", "), f.usage})
	}
	return rows
}

func controllerFlagRows() [][]string {
	rows := [][]string{{"Flag", "Meaning"}}
	app.NewCommand().Flags().VisitAll(func(f *pflag.Flag) {
		if strings.Contains(f.Name, "autoscaler") || strings.HasPrefix(f.Name, "kube-api-") {
			rows = append(rows, []string{withDefault(f), f.Usage})
		}
	})
	return rows
}

func withDefault(f *pflag.Flag) string {
	if slices.Contains([]string{"", "false", "0", "[]"}, f.DefValue) {
		return code("--" + f.Name)
	}
	return code("--" + f.Name + "=" + f.DefValue)
}
