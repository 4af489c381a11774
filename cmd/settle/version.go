package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/pipeline"
)

// addVersion gives root a version command and a --version flag, which print the same.
func addVersion(root *cobra.Command) {
	version := &cobra.Command{
		Use:   "version",
		Short: "Print the release, the engine's version and the instruction set in use",
		Long: `Print the release, the engine's version and the instruction set in use.

A seed gives the same bits under one engine version, whatever the instruction set.`,
		Example: `  settle version
  SETTLE_SIMD=none settle version`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return printVersion() },
	}
	root.AddCommand(version)
	// cobra's own flag needs its text before any command runs.
	asked := root.Flags().Bool("version", false, "same as 'settle version'")
	root.RunE = func(*cobra.Command, []string) error {
		if *asked {
			return printVersion()
		}
		return pflag.ErrHelp
	}
}

func printVersion() error {
	if err := kernel.CheckEnv(); err != nil {
		return err
	}
	release := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		release = cmp.Or(info.Main.Version, release)
	}
	_, err := fmt.Printf("settle %s\nengine: %d\ninstruction set: %s\nbuilt with: %s for %s/%s\n",
		release, pipeline.EngineVersion, kernel.Level(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return failure(err)
}
