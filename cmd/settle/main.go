// Settle runs a Monte Carlo model or a series until its estimates are as precise as asked.
// docs/cli.md describes its commands.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/internal/lang/syntax"
)

func main() {
	err := rootCommand().Execute()
	if err == nil {
		return
	}
	// Whatever cobra refuses is a mistake, and so is any error that a command does not mark.
	exit := &exitError{exitMistake, err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, exit)
	}
	os.Exit(exit.code)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "settle",
		Short: "Run a Monte Carlo model or a series until the answer is precise enough",
		Example: `  settle run buffon --within 1e-4
  settle run -e 'prob(normal(0, 1) > 2)' --within 1%`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(runCommand(), listCommand(), showCommand(), checkCommand(), aggregateCommand(), mergeCommand())
	root.AddCommand(clusterCommands()...)
	addVersion(root)
	addCompletions(root)
	return root
}

func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	if meant := syntax.Suggest(unknown.GetSpecifiedName(), names); meant != "" {
		return fmt.Errorf("%w; did you mean --%s?", err, meant)
	}
	return fmt.Errorf("%w; '%s --help' lists the flags", err, cmd.CommandPath())
}
