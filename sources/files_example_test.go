package sources_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
	"github.com/settle-engine/settle/sources"
)

// The quickest word count.
func ExampleWords() {
	job := sources.Words("testdata/story.txt").RollingAggregate(aggregate.CountEach[string]())
	counts, err := job.Run(context.Background(), pipeline.Config{})
	fmt.Println(counts.Value, err)
	// Output: [{the 4} {cat 2} {sat 2} {on 1} {mat 1} {dog 1} {and 1} {ran 1}] <nil>
}

// A text file's words, grouped by first letter into TSV.
func ExampleLines() {
	byLetter := aggregate.MapReduce(
		func(line string, emit func(letter, word string)) {
			for word := range strings.FieldsSeq(line) {
				emit(string([]rune(word)[0]), word)
			}
		},
		func(a, b string) string { return a + " " + b },
	)
	job := sources.Lines("testdata/story.txt").RollingAggregate(aggregate.Sorted(byLetter))
	out := os.Stdout // or a file from os.Create
	if _, err := job.WriteTo(sinks.TSV(out, "letter", "words")).Run(context.Background(), pipeline.Config{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// letter	words
	// a	and
	// c	cat cat
	// d	dog
	// m	mat
	// o	on
	// r	ran
	// s	sat sat
	// t	the the the the
}

// Totals by key, kept in a store. The file has a title, semicolons and decimal commas.
func ExampleCSV() {
	sales := sources.CSV(func(r *sources.Row) aggregate.Entry[string, float64] {
		return aggregate.Entry[string, float64]{Key: r.Text("city"), Value: r.Number("price")}
	}, "testdata/sales.csv")
	var store sinks.MemoryStore[string, float64]
	job := sales.RollingAggregate(aggregate.SumByKey[string](aggregate.Sum()))
	if _, err := job.WriteTo(sinks.Into(&store)).Run(context.Background(), pipeline.Config{}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(store.Get("Oslo"))
	// Output: 1300 true
}

func ExampleRow_Number() {
	cities := sources.CSV(func(r *sources.Row) float64 { return r.Number("city") }, "testdata/sales.csv")
	_, err := cities.RollingAggregate(aggregate.Sum()).Run(context.Background(), pipeline.Config{})
	fmt.Println(err)
	// Output: testdata/sales.csv: row 4, column "City": "Oslo" is not a number
}

// Two operations for each key.
func ExampleJSONLines() {
	type request struct {
		Path string
		MS   float64
	}
	byPath := aggregate.GroupBy(func(r request) string { return r.Path }, aggregate.Join(
		aggregate.Count[request](),
		aggregate.Of(func(r request) float64 { return r.MS }, aggregate.Sum()),
	))
	job := sources.JSONLines[request]("testdata/requests.jsonl").RollingAggregate(byPath)
	if _, err := job.WriteTo(sinks.TSV(os.Stdout, "path", "requests", "ms")).Run(context.Background(), pipeline.Config{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// path	requests	ms
	// /	2	43
	// /cart	1	80
}
