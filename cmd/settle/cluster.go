package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
	"github.com/settle-engine/settle/sinks"
)

func clusterCommands() []*cobra.Command {
	return []*cobra.Command{nodeCommand(), membersCommand(), jobsCommand(), attachCommand(), cancelCommand()}
}

// clusterFlags say how to reach a cluster.
type clusterFlags struct{ options cluster.Options }

func (c *clusterFlags) bind(flags *pflag.FlagSet) {
	flags.Func("join", "join the cluster of the node at `HOST:PORT`; repeatable", func(text string) error {
		for address := range strings.SplitSeq(text, ",") {
			if err := cluster.CheckAddress(address); err != nil {
				return err
			}
			c.options.Join = append(c.options.Join, address)
		}
		return nil
	})
	flags.Func("listen", "listen for the cluster's nodes at `HOST:PORT` (default loopback)", into(&c.options.Listen, parseAddress))
	flags.Func("advertise", "tell the other nodes this `HOST:PORT`, if they cannot reach --listen directly", into(&c.options.Advertise, parseAddress))
	flags.StringVar(&c.options.KeyFile, "key-file", "", "the cluster's key, in this `file` (default settle/key in your configuration folder)")
}

func parseAddress(text string) (string, error) { return text, cluster.CheckAddress(text) }

func (c *clusterFlags) start(log zerolog.Logger) (*cluster.Node, error) {
	options := c.options
	options.Build, options.Program, options.Log = simulations.Build, "settle", log
	node, err := cluster.Start(context.Background(), options)
	return node, failure(err)
}

// visit joins as a guest for the length of one command.
func (c *clusterFlags) visit(use func(*cluster.Node) error) error {
	if c.options.Guest = true; len(c.options.Join) == 0 {
		c.options.Join = []string{"localhost"}
	}
	node, err := c.start(warnings())
	if err != nil {
		return err
	}
	defer node.Close()
	return use(node)
}

// warnings logs what goes wrong as plain lines.
func warnings() zerolog.Logger {
	return zerolog.New(zerolog.ConsoleWriter{
		Out: os.Stderr, NoColor: true, PartsOrder: []string{zerolog.MessageFieldName},
	}).Level(zerolog.WarnLevel)
}

// clusterRunFlags move the run command to a cluster.
type clusterRunFlags struct {
	clusterFlags
	detach bool
	flags  *pflag.FlagSet
}

func (c *clusterRunFlags) bind(flags *pflag.FlagSet) {
	c.flags = flags
	c.clusterFlags.bind(flags)
	flags.BoolVar(&c.detach, "detach", false, "print the job's ID and leave it running on the cluster")
}

func (c *clusterRunFlags) wanted() bool { return len(c.options.Join) > 0 || c.options.Listen != "" }

func (c *clusterRunFlags) check(config pipeline.Config, output *outputFlags) error {
	joins, idle := len(c.options.Join) > 0, c.flags.Changed("workers") && config.Workers == 0
	switch {
	case c.detach && !joins:
		return errors.New("--detach leaves a job on a cluster, so it needs --join")
	case c.detach && (len(output.sinks) > 0 || config.State != ""):
		return errors.New("--detach exits at once, so it cannot go with --sink or --state; give --sink to 'settle attach'")
	case c.detach && (output.web.address != "" || output.explain):
		return errors.New("--detach exits at once, so it cannot go with --web or --explain; give --web to 'settle node'")
	case !c.wanted() && idle:
		return errors.New("--workers 0 leaves the work to a cluster, so it needs --join or --listen")
	case !c.wanted() && (c.options.KeyFile != "" || c.options.Advertise != ""):
		return errors.New("--key-file and --advertise are for a cluster, so they need --join or --listen")
	case joins && c.options.Listen != "" && !idle && !c.detach && !c.flags.Changed("seed") && !hasState(config.State):
		return errors.New("with --join and --listen, every machine needs the same --seed, or each would start a job of its own; " +
			"add --seed N, or leave out --listen to submit to running nodes")
	}
	return nil
}

// run runs a job here or on a cluster, as the flags say.
func (c *clusterRunFlags) run(job cluster.Job, config pipeline.Config, output *outputFlags, inputs []sinks.Reserved) error {
	if err := c.check(config, output); err != nil {
		return err
	}
	if !c.wanted() {
		return output.watch(job.Runner, config, inputs)
	}
	if c.detach {
		return c.visit(func(node *cluster.Node) error { return detach(node, job, config, output.json) })
	}
	if c.options.Workers = config.Workers; !c.flags.Changed("workers") {
		c.options.Workers = runtime.GOMAXPROCS(0)
	}
	// With --listen this is one of many equal commands, which may start in any order.
	c.options.Guest = c.options.Listen == ""
	c.options.Patient = !c.options.Guest && c.options.Workers > 0
	node, err := c.start(warnings())
	if err != nil {
		return err
	}
	defer node.Close()
	if !c.flags.Changed("seed") && config.State == "" {
		go warnOfTwin(node, job, config)
	}
	output.node = node
	return output.watch(job.Runner, node.Distribute(job, config), slices.Concat(inputs, reserveKey(node)))
}

// reserveKey keeps sinks away from the key file.
func reserveKey(node *cluster.Node) []sinks.Reserved {
	info, err := os.Stat(node.KeyFile())
	if err != nil {
		return nil
	}
	return []sinks.Reserved{{Role: "the cluster's key", Info: info}}
}

// warnOfTwin speaks up when a random seed has made a second job of a model that is running.
func warnOfTwin(node *cluster.Node, job cluster.Job, config pipeline.Config) {
	jobs, _ := node.Jobs(context.Background()) // the run itself reports a cluster that does not answer
	at := slices.IndexFunc(jobs, func(other cluster.JobInfo) bool {
		twin := config
		twin.Seed = other.Snapshot.Seed
		return other.Running() && twin.Seed != config.Seed && job.ID(twin) == other.ID
	})
	if at >= 0 {
		fmt.Fprintf(os.Stderr, "Job %s is this run with another seed. Without --seed %d, this is a separate job.\n",
			jobs[at].ID, jobs[at].Snapshot.Seed)
	}
}

func detach(node *cluster.Node, job cluster.Job, config pipeline.Config, asJSON bool) error {
	info, err := node.Submit(context.Background(), job, config)
	if err != nil {
		return failureUnless[*pipeline.Fault](err)
	}
	if asJSON {
		return writeJSON(os.Stdout, jobRecordOf(info))
	}
	if _, err := fmt.Println(info.ID); err != nil {
		return failure(err)
	}
	fmt.Fprintf(os.Stderr, "Submitted with seed %d. 'settle attach %s' gives the result.\n", config.Seed, info.ID)
	return nil
}

func writeJSON[T jobRecord | []jobRecord | []cluster.Member](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return failure(encoder.Encode(value))
}
