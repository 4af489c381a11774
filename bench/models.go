package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// tableModel reads a table that is too large to keep in the repository.
const (
	tableModel = "bootstrap"
	tableRows  = 200_000
)

// chooseModels sorts a list of names by their peers: vector.c has the basic models, and varied.c
// the rest. An empty list means all.
func chooseModels(list string) (basic, varied []string) {
	allVaried := []string{
		"heston", "mmc_queue", "raid_durability", "risk_register", "barrier", "credit",
		"gamma_beta", "ruin", "auction", tableModel, "strikes", "quantiles",
	}
	if list == "" {
		return []string{"buffon", "european", "asian", "borehole", "queue", "losses"}, allVaried
	}
	for name := range strings.SplitSeq(list, ",") {
		if slices.Contains(allVaried, name) {
			varied = append(varied, name)
		} else {
			basic = append(basic, name)
		}
	}
	return basic, varied
}

func (l *lab) claims() string { return filepath.Join(l.dir, "claims.csv") }

func writeClaims(path string) error {
	rng := rand.New(rand.NewPCG(1, 1))
	text := []byte("amount,deductible\n")
	for range tableRows {
		text = fmt.Appendf(text, "%.2f,%d\n", math.Exp(8+1.2*rng.NormFloat64()), 250*(1+rng.IntN(4)))
	}
	return os.WriteFile(path, text, 0o644)
}
