package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/simulations"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the built-in models",
		Example: "  settle list",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			for _, builtin := range simulations.Builtins() {
				if _, err := fmt.Fprintf(table, "%s\t%s\n", builtin.Name, builtin.Summary); err != nil {
					return failure(err)
				}
			}
			return failure(table.Flush())
		},
	}
}
