package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/sinks"
)

func checkCommand() *cobra.Command {
	var model modelFlags
	cmd := &cobra.Command{
		Use:   "check MODEL",
		Short: "Compile a model without running it, and list its params and estimates",
		Example: `  settle check mine.settle
  settle check buffon --set needle=0.5`,
		RunE: func(_ *cobra.Command, args []string) error {
			compiled, _, err := model.compile(args)
			if err != nil {
				return err
			}
			var report strings.Builder
			fmt.Fprintf(&report, "%s: ok\n", sinks.Printable(model.spec.File))
			for _, param := range compiled.Params() {
				fmt.Fprintf(&report, "  param %s = %s\n", param.Name, sinks.Printable(param.Value))
			}
			for _, name := range compiled.Estimates() {
				fmt.Fprintf(&report, "  estimate %s\n", sinks.Printable(name))
			}
			_, err = fmt.Print(report.String())
			return failure(err)
		},
	}
	model.bind(cmd)
	return cmd
}
