package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/simulations"
	"github.com/settle-engine/settle/sinks"
)

// addCompletions teaches the shells what root's commands take. Every command must be there already.
func addCompletions(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.Short = "Print a completion script for bash, zsh, fish or PowerShell"
			cmd.Long = cmd.Short + ".\n\n'settle completion SHELL --help' says where to save it."
			cmd.Example = "  source <(settle completion bash)\n  settle completion fish | source"
		case "run", "check":
			cmd.ValidArgsFunction = completeModel
		case "show":
			cmd.ValidArgsFunction = completeBuiltin
		case "aggregate", "merge": // files, as the shell offers by default
		default:
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			_ = cmd.RegisterFlagCompletionFunc(f.Name, completeFlag(f.Name)) // fails only if the flag has one
		})
	}
}

func completeFlag(name string) cobra.CompletionFunc {
	switch name {
	case "set":
		return completeParam
	case "sink":
		return completeSink
	case "state", "key-file", "command":
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	case "method":
		return oneOf("auto", "plain")
	case "confidence":
		return oneOf("90%", "95%", "99%", "99.9%")
	case "separator":
		return oneOf("comma", "semicolon", "tab", "bar", "space")
	case "decimal":
		return oneOf("point", "comma")
	case "totals":
		return oneOf("skip", "keep")
	}
	return cobra.NoFileCompletions
}

func oneOf(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

func completeBuiltin(_ *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	for _, builtin := range simulations.Builtins() {
		if len(args) == 0 && strings.HasPrefix(builtin.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(builtin.Name, builtin.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// A shell offers either our words or its own files, so this folder's models go beside the built-ins.
func completeModel(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	names, directive := completeBuiltin(cmd, args, typed)
	if len(args) > 0 {
		return nil, directive
	}
	if len(names) == 0 {
		return []string{strings.TrimPrefix(modelExtension, ".")}, cobra.ShellCompDirectiveFilterFileExt
	}
	entries, _ := os.ReadDir(".") // an unreadable folder offers nothing
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, typed) && strings.HasSuffix(name, modelExtension) {
			names = append(names, name)
		}
	}
	return names, directive
}

func completeParam(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	if slices.Contains(args, "-") { // reading stdin would hang the shell
		return nil, directive
	}
	if compiled, _, err := new(modelFlags).compile(args); err == nil {
		for _, param := range compiled.Params() {
			names = append(names, cobra.CompletionWithDesc(param.Name+"=", sinks.Printable(param.Value)))
		}
	}
	return names, directive
}

func completeSink(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc([]string{sinks.LogName, "report.html", "snapshots.csv", "snapshots.jsonl"}, func(name string) bool {
		return !strings.HasPrefix(name, typed)
	}), cobra.ShellCompDirectiveDefault
}
