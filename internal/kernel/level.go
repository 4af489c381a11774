package kernel

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/cpu"
)

// A level is an instruction set. A processor that has one has those below it.
type level uint8

const (
	portable level = iota
	avx2
	avx512
)

const levelVariable = "SETTLE_SIMD"

var levelNames = [...]string{portable: "none", avx2: "avx2", avx512: "avx512"}

var chosen struct {
	once  sync.Once
	level level
}

// Level names the instruction set in use: "avx512", "avx2" or "none". It is the
// best that the processor has, capped by the environment variable SETTLE_SIMD.
func Level() string { return levelNames[activeLevel()] }

// CheckEnv reports a SETTLE_SIMD that names no instruction set.
func CheckEnv() error {
	_, err := levelCap()
	return err
}

func activeLevel() level {
	chosen.once.Do(func() {
		limit, _ := levelCap() // CheckEnv reports the error; every level gives the same results
		chosen.level = min(limit, processorLevel())
	})
	return chosen.level
}

func levelCap() (level, error) {
	name := os.Getenv(levelVariable)
	if name == "" {
		return avx512, nil
	}
	if i := slices.Index(levelNames[:], name); i >= 0 {
		return level(i), nil
	}
	return portable, fmt.Errorf("%s is %q; want avx512, avx2 or none", levelVariable, name)
}

func processorLevel() level {
	x86 := &cpu.X86
	switch {
	case !hasAssembly || !x86.HasAVX2 || !x86.HasFMA || !x86.HasPOPCNT:
		return portable
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL && x86.HasAVX512BW:
		return avx512
	default:
		return avx2
	}
}
