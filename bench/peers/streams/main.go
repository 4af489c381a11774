// Streams holds the Go programs that the streams suite times: each job once
// with settle's library, and once by hand.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
	"github.com/settle-engine/settle/sources"
)

func main() {
	programs := map[string]func(string) error{
		"words-settle": wordsWithSettle, "words-bufio": wordsByHand,
		"buffon-settle": buffon(needlesWithSettle), "buffon-loop": buffon(needlesByHand),
	}
	if len(os.Args) != 3 || programs[os.Args[1]] == nil {
		log.Fatal("usage: streams words-settle|words-bufio FILE, or streams buffon-settle|buffon-loop DROPS")
	}
	if err := programs[os.Args[1]](os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func wordsWithSettle(path string) error {
	job := sources.Words(path).RollingAggregate(aggregate.CountEach[string]())
	_, err := job.WriteTo(sinks.TSV(os.Stdout, "word", "count")).Run(context.Background(), pipeline.Config{})
	return err
}

func wordsByHand(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	scanner := bufio.NewScanner(file)
	scanner.Buffer(make([]byte, 64<<10), 1<<20)
	scanner.Split(bufio.ScanWords)
	counts := map[string]int{}
	for scanner.Scan() {
		counts[scanner.Text()]++
	}
	if err := scanner.Err(); err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	fmt.Fprintln(out, "word\tcount")
	for word, count := range counts {
		fmt.Fprintf(out, "%s\t%d\n", word, count)
	}
	return out.Flush()
}

// buffon fails unless the share of needles that cross a line is within chance of 2/π.
func buffon(drop func(drops uint64) (float64, error)) func(string) error {
	return func(argument string) error {
		drops, err := strconv.ParseUint(argument, 10, 64)
		if err != nil {
			return err
		}
		share, err := drop(drops)
		if err != nil {
			return err
		}
		if !(math.Abs(share-2/math.Pi) < 3/math.Sqrt(float64(drops))) {
			return fmt.Errorf("a share of %v crossed", share)
		}
		_, err = fmt.Printf("drops\n%d\n", drops)
		return err
	}
}

func needlesWithSettle(drops uint64) (float64, error) {
	crossed := sources.Random(func(r *sources.Rand) bool { return r.Float64() < math.Sin(math.Pi/2*r.Float64()) })
	job := crossed.RollingAggregate(aggregate.Proportion())
	result, err := job.Run(context.Background(), pipeline.Config{Seed: 1, Continuous: true, MaxSamples: drops})
	return result.Value.Value, err
}

func needlesByHand(drops uint64) (float64, error) {
	r, hits := rand.New(rand.NewPCG(1, 2)), 0
	for range drops {
		if r.Float64() < math.Sin(math.Pi/2*r.Float64()) {
			hits++
		}
	}
	return float64(hits) / float64(drops), nil
}
