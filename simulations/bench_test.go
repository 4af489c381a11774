package simulations_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/simulations"
)

// BenchmarkModels is for profiling. An operation is one sample.
func BenchmarkModels(b *testing.B) {
	paths, _ := filepath.Glob("../bench/models/*.settle")
	for _, path := range paths {
		b.Run(strings.TrimSuffix(filepath.Base(path), ".settle"), func(b *testing.B) {
			spec := simulations.Spec{File: path, Text: read(b, path), Method: "plain"}
			if _, err := spec.ReadData(filepath.Dir(path)); err != nil {
				b.Fatal(err)
			}
			model, err := simulations.Compile(spec)
			if err != nil {
				b.Fatal(err)
			}
			b.ResetTimer()
			if _, err := model.Job().Watch(b.Context(), pipeline.Config{Workers: 1, Continuous: true, MaxSamples: uint64(b.N)}); err != nil {
				b.Fatal(err)
			}
		})
	}
}
