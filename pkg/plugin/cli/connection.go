package cli

import "github.com/spf13/cobra"

// ConnectionFlags returns the flags that chose the cluster, so that a suggested command does not go to another. Tokens and passwords are left out.
func ConnectionFlags(cmd *cobra.Command) (words []string) {
	for _, name := range []string{"kubeconfig", "context", "cluster", "user", "server"} {
		if flag := cmd.Flag(name); flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return words
}
