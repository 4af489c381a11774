package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

// show prints a stage's items, and then the error that ended them, if any did.
func show[T any](s pipeline.Stage[T]) {
	err := s.Consume(context.Background(), 0, func(item T) error {
		fmt.Println(item)
		return nil
	})
	if err != nil {
		fmt.Println(err)
	}
}

func ExampleStage_Map() {
	show(sources.Slice([]string{"a", "b"}).Map(strings.ToUpper))
	// Output:
	// A
	// B
}

func ExampleStage_TryMap() {
	show(sources.Slice([]string{"1", "two", "3"}).TryMap(strconv.Atoi))
	// Output:
	// 1
	// strconv.Atoi: parsing "two": invalid syntax
}

func ExampleStage_Filter() {
	show(sources.Slice([]int{3, -1, 4}).Filter(func(n int) bool { return n > 0 }))
	// Output:
	// 3
	// 4
}

func ExampleStage_FlatMap() {
	show(sources.Slice([]string{"one two", "", "three"}).FlatMap(strings.Fields))
	// Output:
	// one
	// two
	// three
}

func ExampleStage_Peek() {
	var letters atomic.Int64 // Peek runs on every core
	words := sources.Slice([]string{"ebb", "flow"}).Peek(func(word string) { letters.Add(int64(len(word))) })
	result, err := words.RollingAggregate(aggregate.Count[string]()).Run(context.Background(), pipeline.Config{})
	fmt.Println(result.Value, letters.Load(), err)
	// Output: 2 7 <nil>
}

func ExampleMerge() {
	both := pipeline.Merge(sources.Slice([]float64{1, 2}), sources.Seq(slices.Values([]float64{10, 20})))
	result, err := both.RollingAggregate(aggregate.Sum()).Run(context.Background(), pipeline.Config{})
	fmt.Println(result.Value, err)
	// Output: 33 <nil>
}

func ExampleSlide() {
	show(pipeline.Slide(sources.Slice([]int{1, 2, 3, 4}), 3))
	// Output:
	// [1 2 3]
	// [2 3 4]
}

func ExamplePartition() {
	show(pipeline.Partition(sources.Slice([]int{1, 3, 2, 5}), func(n int) int { return n % 2 }))
	// Output:
	// [1 3]
	// [2]
	// [5]
}

func ExampleStage_Consume() {
	squares := sources.Terms(1, func(n int64) int64 { return n * n })
	err := squares.Consume(context.Background(), 0, func(square int64) error {
		if square > 50 {
			return fmt.Errorf("%d is the first square above 50", square)
		}
		return nil
	})
	fmt.Println(err)
	// Output: 64 is the first square above 50
}

func ExampleStream() {
	pages := pipeline.Stream(func(_ context.Context, emit func([]string) error) error {
		for _, page := range [][]string{{"a", "b"}, {"c"}} {
			if err := emit(page); err != nil {
				return err
			}
		}
		return nil
	})
	result, err := pages.RollingAggregate(aggregate.Count[string]()).Run(context.Background(), pipeline.Config{})
	fmt.Println(result.Value, result.Status, err)
	// Output: 3 complete <nil>
}

func ExampleViews() {
	ctx := context.Background()
	failures := pipeline.NewViews(func(lines pipeline.Stage[string]) pipeline.Stage[string] {
		return lines.Filter(func(line string) bool { return strings.HasPrefix(line, "500") })
	}, aggregate.Count[string]())

	archive := sources.Slice([]string{"200 /", "500 /cart", "500 /pay"})
	if err := failures.Batch(ctx, archive, pipeline.Config{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(failures.Query(0.95))

	// A server would run Live on a goroutine of its own, and query meanwhile.
	if err := failures.Live(ctx, sources.Seq(slices.Values([]string{"500 /", "200 /"}))); err != nil {
		log.Fatal(err)
	}
	fmt.Println(failures.Query(0.95))
	// Output:
	// 2
	// 3
}

func ExampleJob_Identified() {
	folder, err := os.MkdirTemp("", "settle")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)

	job := sources.Random((*sources.Rand).Float64).RollingAggregate(aggregate.Mean()).Identified("uniform, version 1")
	cfg := pipeline.Config{Seed: 1, State: filepath.Join(folder, "uniform.state")}
	for _, cfg.Within.Absolute = range []float64{0.01, 0.001} { // the second run goes on from the first
		result, err := job.Run(context.Background(), cfg)
		fmt.Printf("%.1f %s %v\n", result.Value.Value, result.Status, err)
	}
	// Output:
	// 0.5 reached <nil>
	// 0.5 reached <nil>
}
