package main

import (
	"io"
	"os"
	"runtime"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/settle-engine/settle/internal/kernel"
	"github.com/settle-engine/settle/pipeline"
)

func nodeCommand() *cobra.Command {
	var (
		remote clusterFlags
		page   webFlag
	)
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Stay up and work on a cluster's jobs",
		Long: `Stay up and work on a cluster's jobs, until Ctrl-C or SIGTERM.

With no flags, the node starts a cluster at localhost:7946. Every node needs a copy of one key file.
The log goes to stderr: short lines on a terminal, and JSON anywhere else.`,
		Example: `  settle node --listen 10.0.0.1:7946
  settle node --listen 10.0.0.2:7946 --join 10.0.0.1:7946`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := kernel.CheckEnv(); err != nil {
				return err
			}
			if remote.options.Patient = true; remote.options.Listen == "" && len(remote.options.Join) == 0 {
				remote.options.Listen = "localhost"
			}
			stopped, log := untilSignal(), nodeLog()
			node, err := remote.start(log)
			if err != nil {
				return err
			}
			// Only now, so that /healthz means a node that has started.
			server, stop, err := page.serve()
			if err != nil {
				node.Close()
				return err
			}
			defer stop()
			self := node.Self()
			log.Info().Str("member", self.Name).Str("address", self.Address).Int("workers", self.Workers).Msg("listening")
			if server != nil {
				server.ShowCluster(node)
				log.Info().Str("url", server.URL()).Msg("serving the live page")
			}
			<-stopped.Done()
			node.Close()
			stats := node.Stats()
			log.Info().Uint64("samples", stats.Samples).Uint64("bytes_sent", stats.BytesSent).
				Uint64("bytes_received", stats.BytesReceived).Msg("left the cluster")
			return nil
		},
	}
	cmd.Flags().SortFlags = false
	remote.bind(cmd.Flags())
	page.bind(cmd.Flags())
	remote.options.Workers = runtime.GOMAXPROCS(0)
	cmd.Flags().Func("workers", "run `N` workers (default one for each core)", into(&remote.options.Workers, between(0, pipeline.MaxWorkers)))
	return cmd
}

func nodeLog() zerolog.Logger {
	var out io.Writer = os.Stderr
	if isatty.IsTerminal(os.Stderr.Fd()) {
		out = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(out).Level(zerolog.InfoLevel).With().Timestamp().Logger()
}
