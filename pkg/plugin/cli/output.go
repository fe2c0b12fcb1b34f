package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/itchyny/json2yaml"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// Output is the value of -o. The empty one is text for people.
type Output string

// AddFlag adds -o to a command.
func (o *Output) AddFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(o, "output", "o", "Output format: json or yaml")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
}

func (o *Output) String() string { return string(*o) }

// Type implements pflag.Value.
func (*Output) Type() string { return "string" }

// Set implements pflag.Value.
func (o *Output) Set(value string) error {
	if value != "json" && value != "yaml" {
		return errors.New("it must be json or yaml")
	}
	*o = Output(value)
	return nil
}

// Print writes value as JSON or YAML, or else what text returns.
func (o *Output) Print(w io.Writer, value any, text func() string) error {
	switch *o {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "    ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	case "yaml":
		text, err := json.Marshal(value)
		if err != nil {
			return err
		}
		// This streams, where a YAML library needs a hundred times the output in memory.
		return json2yaml.Convert(w, bytes.NewReader(text))
	default:
		_, err := io.WriteString(w, text())
		return err
	}
}

// Note writes one line for the user that is no part of the result.
func Note(w io.Writer, format string, args ...any) {
	_, _ = fmt.Fprintln(w, Line(fmt.Sprintf(format, args...)))
}

// TerminalSize returns the columns and rows of the terminal that w is, or 0 if it is none.
func TerminalSize(w io.Writer) (width, height int) {
	if file, ok := w.(*os.File); ok {
		if width, height, err := term.GetSize(int(file.Fd())); err == nil {
			return width, height
		}
	}
	return 0, 0
}

// TerminalWidth returns the columns of TerminalSize.
func TerminalWidth(w io.Writer) int {
	width, _ := TerminalSize(w)
	return width
}

// ErrFindings ends a command that has worked, and has printed what is wrong.
var ErrFindings = errors.New("there are findings")
