package aggregate_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/settle-engine/settle/aggregate"
)

// BenchmarkFormulas times a batch of 512 samples, and a look.
func BenchmarkFormulas(b *testing.B) {
	batch := []aggregate.Columns{mixed(512)(rand.New(rand.NewPCG(1, 2)))}
	for _, f := range []aggregate.Formula{
		{Name: "mean", Statistics: means(u), Value: func(s values) float64 { return s[0] }},
		{Name: "ratio", Statistics: means(uu, u), Value: func(s values) float64 { return s[0] / s[1] }},
	} {
		op := aggregate.Formulas([]aggregate.Formula{f})
		var table aggregate.Table
		op.Add(&table, batch)
		b.Run(f.Name+"/add", func(b *testing.B) {
			for b.Loop() {
				op.Add(&table, batch)
			}
		})
		b.Run(f.Name+"/export", func(b *testing.B) {
			for b.Loop() {
				op.Export(&table, 0.95)
			}
		})
	}
}

// BenchmarkBlock times all that a job does with a block of 32 batches of 512 samples, after 2^20 of them.
func BenchmarkBlock(b *testing.B) {
	formulas, _ := everyKind()
	r := rand.New(rand.NewPCG(1, 2))
	fresh := dealt(func() aggregate.Columns { return independent(512)(r) })
	for _, design := range []aggregate.Design{{}, replicated} {
		for _, f := range []aggregate.Formula{formulas[0], formulas[2], formulas[6], formulas[7]} {
			op, batches := aggregate.NewEstimator([]aggregate.Formula{f}).Op(design), fresh(0)
			all, empty := doubling(op, 6, fresh), aggregate.Table{}
			if op.Plan != nil {
				empty = op.Plan(all)
			}
			name := fmt.Sprintf("%s/%d groups", f.Name, design.Groups)
			b.Run(name+"/look", func(b *testing.B) {
				for b.Loop() {
					var prefix aggregate.Table
					op.Merge(&prefix, all)
					op.Export(&prefix, 0.95)
				}
			})
			b.Run(name+"/block", func(b *testing.B) {
				var epoch aggregate.Table
				for b.Loop() {
					var block aggregate.Table
					op.Merge(&block, &empty)
					op.Add(&block, batches)
					op.Merge(&epoch, &block)
				}
			})
		}
	}
}
