package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
)

// restFactor keeps a watch of a large or slow cluster from reading it for more than a quarter of the time.
const restFactor = 3

// Watch is the flags --watch and --interval.
type Watch struct {
	On       bool
	interval time.Duration
}

// AddFlags adds them to a command.
func (w *Watch) AddFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&w.On, "watch", "w", false, "Go on looking, and show each change")
	cmd.Flags().DurationVar(&w.interval, "interval", 5*time.Second, "With --watch, the least time between two looks")
}

// Run calls look once or, with --watch, until the command is ended. A look has a context of its own, which ends with it.
// Only the first one's error ends a watch, so that it outlasts a restart of the API server.
func (w *Watch) Run(cmd *cobra.Command, look func(context.Context) error) error {
	if w.interval <= 0 {
		return errors.New("--interval must be greater than 0")
	}
	for first := true; ; first = false {
		began := time.Now()
		ctx, cancel := context.WithCancel(cmd.Context())
		err := look(ctx)
		cancel()
		if !w.On || first && err != nil {
			return err
		}
		if err != nil {
			Note(cmd.ErrOrStderr(), "Warning: at %s: %v", began.Format(time.TimeOnly), err)
		}
		select {
		case <-cmd.Context().Done():
			return nil
		case <-time.After(max(w.interval, restFactor*time.Since(began))):
		}
	}
}

// Heading starts the output of a look that has found a change: with the time for people, and as a new document in YAML.
func (w *Watch) Heading(out io.Writer, format Output) {
	switch {
	case w.On && format == "":
		_, _ = fmt.Fprintf(out, "--- %s\n", time.Now().Format(time.TimeOnly))
	case w.On && format == "yaml":
		_, _ = fmt.Fprintln(out, "---")
	}
}
