package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

// repeatCommand gives the command that repeats a run's numbers on any machine. It keeps the flags as they were typed,
// but for those that only say where the work and the output go, and it swaps the clock for a count of samples.
func repeatCommand(flags *pflag.FlagSet, args []string, spec simulations.Spec, s pipeline.Snapshot) string {
	words := []string{"settle", "run"}
	if len(args) > 0 {
		words = append(words, modelWords(spec)...)
	}
	dropped := []string{"seed", "max-time", "workers", "json", "sink", "every", "web", "state", "join", "listen", "advertise", "key-file"}
	sampled, ended := s.Confidence > 0, s.Status != pipeline.Running && s.Samples > 0
	// A saved run may have gone past the point where this target would have stopped a new one.
	resumed := ended && sampled && flags.Changed("state")
	counted := resumed || ended && (s.Status == pipeline.Limit || s.Status == pipeline.Interrupted || sampled && !s.Targeted)
	if resumed {
		dropped = append(dropped, "within", "digits", "continuous")
	}
	if counted {
		dropped = append(dropped, "max-samples")
	}

	typed := pflag.NewFlagSet("", pflag.ContinueOnError)
	typed.AddFlagSet(flags)
	_ = typed.ParseAll(os.Args[1:], func(flag *pflag.Flag, value string) error { // they have been parsed once
		switch {
		case slices.Contains(dropped, flag.Name):
		case flag.NoOptDefVal != "" && value == flag.NoOptDefVal:
			words = append(words, "--"+flag.Name)
		case flag.NoOptDefVal != "":
			words = append(words, "--"+flag.Name+"="+value)
		case flag.Shorthand != "":
			words = append(words, "-"+flag.Shorthand, value)
		default:
			words = append(words, "--"+flag.Name, value)
		}
		return nil
	})
	if resumed {
		words = append(words, "--continuous")
	}
	if counted {
		words = append(words, "--max-samples", strconv.FormatUint(s.Samples, 10))
	}
	if sampled {
		words = append(words, "--seed", strconv.FormatUint(s.Seed, 10))
	}
	return shellescape.QuoteCommand(words)
}

// repeatJob is repeatCommand for a cluster's job, whose flags were typed elsewhere.
func repeatJob(spec simulations.Spec, config pipeline.Config, s pipeline.Snapshot) string {
	words := append([]string{"settle", "run"}, modelWords(spec)...)
	for _, name := range slices.Sorted(maps.Keys(spec.Set)) {
		words = append(words, "--set", name+"="+spec.Set[name])
	}
	return shellescape.QuoteCommand(append(words, "--method", spec.Method, "--confidence", fmt.Sprint(config.Confidence),
		"--continuous", "--max-samples", fmt.Sprint(s.Samples), "--seed", fmt.Sprint(config.Seed)))
}

func modelWords(spec simulations.Spec) []string {
	switch {
	case !hasFile(spec):
		return []string{"-e", spec.Text}
	case strings.HasPrefix(spec.File, "-"):
		return []string{"./" + spec.File}
	}
	return []string{spec.File}
}
