package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/sinks"
)

func membersCommand() *cobra.Command {
	var remote clusterFlags
	cmd := &cobra.Command{
		Use:     "members",
		Short:   "List a cluster's nodes",
		Example: "  settle members --join 10.0.0.1:7946",
		Args:    cobra.NoArgs,
	}
	remote.bind(cmd.Flags())
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array")
	cmd.RunE = func(*cobra.Command, []string) error {
		return remote.visit(func(node *cluster.Node) error {
			if *asJSON {
				return writeJSON(os.Stdout, node.Members())
			}
			table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tADDRESS\tWORKERS\tWORKS ON")
			for _, m := range node.Members() {
				scope := "every job"
				if m.Guest {
					scope = "its own job"
				}
				fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", sinks.Printable(m.Name), m.Address, m.Workers, scope)
			}
			return failure(table.Flush())
		})
	}
	return cmd
}
