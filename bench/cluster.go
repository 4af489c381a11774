package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// clusterCosts runs whole processes on loopback. Its jobs take 10 and 40 times the lab's length.
func clusterCosts(ctx context.Context, l *lab) error {
	if len(l.cores) < 2 {
		l.skip("needs two cores")
		return nil
	}
	key := filepath.Join(l.dir, "key")
	if err := os.WriteFile(key, []byte("a key for the benchmark alone"), 0o600); err != nil {
		return err
	}
	for _, measure := range []func(context.Context, *lab, []string) error{twoNodes, submitting, sixteenNodes} {
		first, err := freeAddress()
		if err != nil {
			return err
		}
		if err := measure(ctx, l, []string{"--key-file", key, "--join", first}); err != nil {
			return err
		}
	}
	return nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// listenAt gives the flag for the node with this number, of which the first is the one that join names.
func listenAt(number int, join []string) []string {
	if number == 0 {
		return []string{"--listen", join[len(join)-1]}
	}
	return []string{"--listen", "localhost:0"}
}

// twoNodes times equal commands from the start of both to the exit of both.
func twoNodes(ctx context.Context, l *lab, join []string) error {
	const model = "european"
	pace, err := l.timedSettle(l.cores[:2]).run(ctx, model)
	if err != nil {
		return err
	}
	job := l.settleCommand(model, "--continuous", "--seed", "1", "--max-samples", fmt.Sprint(uint64(pace.rate*10*l.length.Seconds())))
	run := func(cores []string, flags ...string) contender {
		return contender{"settle", func(ctx context.Context, _ string) (measurement, error) {
			return measureSettle(ctx, pinned(cores, slices.Concat(job, flags)))
		}}
	}
	node := func(number int, cores []string) contender {
		return run(cores, slices.Concat(join, listenAt(number, join), []string{"--workers", "1"})...)
	}
	whole := func(c contender) contender {
		return contender{c.name, func(ctx context.Context, model string) (measurement, error) {
			start := time.Now()
			m, err := c.run(ctx, model)
			m.rate = 1 / time.Since(start).Seconds()
			return m, err
		}}
	}
	both := l.cores[:2]
	rates, err := l.alternate(ctx, model, whole(run(both, "--workers", "2")),
		whole(together(node(0, both[:1]), node(1, both[1:]))), whole(together(node(0, both), node(1, both))))
	if err != nil {
		return err
	}
	l.heading("seconds", "one process", "a core each", "sharing both")
	l.row(model, 1/rates[0], 1/rates[1], 1/rates[2])
	l.atLeast("speed of two nodes with a core each", rates[1]/rates[0], 0.95)
	l.atLeast("speed of two nodes that share the cores", rates[2]/rates[0], 0.95)
	return nil
}

func submitting(ctx context.Context, l *lab, join []string) error {
	stop, err := l.startNodes(ctx, 2, join)
	defer stop()
	if err != nil {
		return err
	}
	var times [2][]float64
	for range 10 * l.rounds {
		for i, flags := range [][]string{nil, slices.Concat(join, []string{"--workers", "0"})} {
			start := time.Now()
			if _, err := output(ctx, slices.Concat([]string{l.settle, "run", "buffon", "--within", "0.1"}, flags)...); err != nil {
				return err
			}
			times[i] = append(times[i], 1000*time.Since(start).Seconds())
		}
	}
	l.heading("ms", "local", "submitted", "slowest")
	l.row("tiny job", median(times[0]), median(times[1]), slices.Max(times[1]))
	l.atMost("milliseconds that submitting adds", median(times[1])-median(times[0]), 100)
	return nil
}

func sixteenNodes(ctx context.Context, l *lab, join []string) error {
	const count = 16
	length := 40 * l.length
	stop, err := l.startNodes(ctx, count, join)
	defer stop()
	if err != nil {
		return err
	}
	m, err := measureSettle(ctx, slices.Concat(l.settleCommand("european", "--continuous", "--max-time", length.String(), "--workers", "0"), join))
	if err != nil {
		return err
	}
	var (
		computed float64
		traffic  []float64
	)
	for _, totals := range stop() {
		computed, traffic = computed+totals.Samples, append(traffic, (totals.Sent+totals.Received)/1000/length.Seconds())
	}
	if len(traffic) != count {
		return fmt.Errorf("%d of %d nodes logged their totals", len(traffic), count)
	}
	l.heading("kB/s", "median node", "leader")
	l.row("16 nodes", median(traffic), slices.Max(traffic))
	l.atMost("percent of the work repeated or dropped", 100*(1-m.samples/computed), 5)
	return nil
}

// A nodeLine is a line of a node's log.
type nodeLine struct {
	Message  string
	Samples  float64
	Sent     float64 `json:"bytes_sent"`
	Received float64 `json:"bytes_received"`
}

// startNodes starts nodes of one worker. Stop ends them, and gives the totals that they logged.
func (l *lab) startNodes(ctx context.Context, count int, join []string) (stop func() []nodeLine, err error) {
	var (
		nodes []*exec.Cmd
		logs  []*bufio.Scanner
	)
	stop = func() (totals []nodeLine) {
		for i, node := range nodes {
			_ = node.Process.Signal(os.Interrupt)
			if line, ok := scanFor(logs[i], "left the cluster"); ok {
				totals = append(totals, line)
			}
			_ = node.Wait() // a node that failed has no totals
		}
		nodes = nil
		return totals
	}
	for number := range count {
		node := exec.CommandContext(ctx, l.settle, slices.Concat([]string{"node", "--workers", "1"}, join, listenAt(number, join))...)
		log, err := node.StderrPipe()
		if err = errors.Join(err, node.Start()); err != nil {
			return stop, err
		}
		nodes, logs = append(nodes, node), append(logs, bufio.NewScanner(log))
		if _, ok := scanFor(logs[number], "listening"); !ok {
			return stop, errors.New("a node did not start")
		}
	}
	time.Sleep(time.Second) // for gossip to introduce them all
	return stop, nil
}

func scanFor(log *bufio.Scanner, message string) (line nodeLine, ok bool) {
	for log.Scan() {
		if json.Unmarshal(log.Bytes(), &line) == nil && line.Message == message {
			return line, true
		}
	}
	return line, false
}
