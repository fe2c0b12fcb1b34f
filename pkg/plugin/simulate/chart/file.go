package chart

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"gonum.org/v1/plot/vg"
)

// File is the value of --plot. The empty one is no picture.
type File string

// AddFlag adds --plot to a command.
func (f *File) AddFlag(cmd *cobra.Command) {
	cmd.Flags().Var(f, "plot", "Write a picture to this .png or .svg file")
	_ = cmd.MarkFlagFilename("plot", "png", "svg")
}

func (f *File) String() string { return string(*f) }

// Type implements pflag.Value.
func (*File) Type() string { return "string" }

// Set implements pflag.Value.
func (f *File) Set(path string) error {
	if path != "" && canvasFor(path) == nil {
		return errors.New("it must end in .png or .svg")
	}
	*f = File(path)
	return nil
}

// Save writes the picture of the runs, if one is wanted.
func (f *File) Save(runs []Run) error {
	if *f == "" {
		return nil
	}
	return save(runs, string(*f))
}

func canvasFor(path string) func(w, h vg.Length) vg.CanvasWriterTo {
	return canvases[strings.ToLower(filepath.Ext(path))]
}
