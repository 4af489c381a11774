package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/simulations"
)

func showCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME",
		Short:   "Print a built-in model's text",
		Example: "  settle show option > mine.settle",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("expected the name of one built-in; 'settle list' shows them")
			}
			builtin, ok := simulations.Lookup(args[0])
			if !ok {
				return fmt.Errorf("no built-in is called %q%s", args[0], suggestBuiltin(args[0]))
			}
			_, err := fmt.Print(builtin.Text)
			return failure(err)
		},
	}
}
