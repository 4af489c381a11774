package sources_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sources"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleSlice() {
	prices := sources.Slice([]float64{2.5, 4, 0.5})
	result, err := prices.RollingAggregate(aggregate.Sum()).Run(context.Background(), pipeline.Config{})
	fmt.Println(result.Value, result.Status, err)
	// Output: 7 complete <nil>
}

func ExampleSeq() {
	words := sources.Seq(strings.FieldsSeq("to be or not to be"))
	result, err := words.RollingAggregate(aggregate.Count[string]()).Run(context.Background(), pipeline.Config{})
	fmt.Println(result.Value, err)
	// Output: 6 <nil>
}

func ExampleChannel() {
	waits := make(chan float64)
	go func() {
		defer close(waits)
		for _, seconds := range []float64{1, 2, 6} {
			waits <- seconds
		}
	}()
	result, err := sources.Channel(waits).RollingAggregate(aggregate.Mean()).Run(context.Background(), pipeline.Config{})
	fmt.Println(result.Value.Value, err)
	// Output: 3 <nil>
}

func ExampleFirehose() {
	hose := sources.NewFirehose[string](context.Background())
	check(hose.On("door", func(event string) error {
		fmt.Println("the door", event)
		return nil
	}))
	check(hose.Notify("door", "opened"))
	check(hose.Notify("window", "broke"))
	check(hose.Notify("door", "closed"))
	check(hose.Close())
	// Output:
	// the door opened
	// the door closed
}

func ExampleFirehose_Pipe() {
	hose := sources.NewFirehose[float64](context.Background())
	check(hose.Pipe("level", "rise", func(levels pipeline.Stage[float64]) pipeline.Stage[float64] {
		return pipeline.Slide(levels, 2).Map(func(pair []float64) float64 { return pair[1] - pair[0] })
	}))
	check(hose.On("rise", func(rise float64) error {
		fmt.Println(rise)
		return nil
	}))
	for _, level := range []float64{10, 13, 12} {
		check(hose.Notify("level", level))
	}
	check(hose.Close())
	// Output:
	// 3
	// -1
}

func ExampleFirehose_Chain() {
	type text = pipeline.Stage[string]
	hose := sources.NewFirehose[string](context.Background())
	key, err := hose.Chain("lines",
		func(lines text) text { return lines.FlatMap(strings.Fields) },
		func(words text) text { return words.Map(strings.ToUpper) })
	check(err)
	check(hose.On(key, func(word string) error {
		fmt.Println(key, word)
		return nil
	}))
	check(hose.Notify("lines", "full stop"))
	check(hose.Close())
	// Output:
	// lines|1|2 FULL
	// lines|1|2 STOP
}

func ExampleFirehose_Source() {
	hose := sources.NewFirehose[float64](context.Background())
	total := hose.Source("sale").RollingAggregate(aggregate.Sum())
	go func() {
		for amount := range 1000 {
			check(hose.Notify("sale", float64(amount)))
		}
		check(hose.Close())
	}()
	result, err := total.Run(context.Background(), pipeline.Config{})
	fmt.Println(result.Value, err)
	// Output: 499500 <nil>
}
