package main

import (
	"fmt"
	"strings"

	"github.com/settle-engine/settle/internal/kernel/gen/lane"
	"github.com/settle-engine/settle/internal/kernel/gen/portable"
	"github.com/settle-engine/settle/internal/kernel/gen/x86"
)

// table declares an array with an entry for each Op.
func table(declaration string, all []*lane.Kernel, entry func(k *lane.Kernel) string) string {
	text := "var " + declaration + "{\n"
	for _, k := range all {
		if k.Role == lane.AsOp {
			text += fmt.Sprintf("%s: %s,\n", k.Name, entry(k))
		}
	}
	return text + "}\n\n"
}

// index describes each Op for every architecture.
func index(all []*lane.Kernel) string {
	describe := func(k *lane.Kernel) string {
		mixes := 0
		for _, mix := range k.Mixes {
			mixes |= 1 << mix
		}
		fields := fmt.Sprintf("name: %q, arity: %d, cost: %d, mixes: %#b, portable: %s", k.Name, len(k.Params), k.Cost(), mixes, portable.Symbol(k, "Portable"))
		if portable.HasLaneFunction(k) {
			fields += ", lane: " + portable.Symbol(k, "Lane")
		}
		return "{" + fields + "}"
	}
	return table("ops = [opCount]description", all, describe)
}

// portableDispatch serves the architectures that have no assembly.
func portableDispatch(all []*lane.Kernel) string {
	var text strings.Builder
	text.WriteString("const hasAssembly = false\n\nvar opAssembly [opCount]assembly\n\n")
	for _, k := range all {
		if k.Role == lane.AsLoop {
			fmt.Fprintf(&text, "func %s(_ level, o *operands, from, to int) int {\nreturn %s(o, from, to)\n}\n\n", portable.Symbol(k, "Loop"), portable.Symbol(k, "Portable"))
		}
	}
	return text.String()
}

// x86Dispatch declares the assembly, and finds it by level and mix.
func x86Dispatch(all []*lane.Kernel) string {
	forms := func(k *lane.Kernel) string {
		entry := "{\n"
		for _, target := range x86.Targets() {
			entry += target.Name + ": {"
			for _, mix := range k.Mixes {
				entry += fmt.Sprintf("%d: %s, ", mix, target.Symbol(k, mix))
			}
			entry += "},\n"
		}
		return entry + "}"
	}
	var text strings.Builder
	text.WriteString("const hasAssembly = true\n\n")
	text.WriteString(table("opAssembly = [opCount]assembly", all, forms))
	for _, k := range all {
		if k.Role == lane.AsLoop {
			// A direct call lets the operands stay on the caller's stack.
			fmt.Fprintf(&text, "func %s(l level, o *operands, from, to int) int {\nswitch l {\n", portable.Symbol(k, "Loop"))
			for _, target := range x86.Targets() {
				fmt.Fprintf(&text, "case %s:\nreturn %s(o, from, to)\n", target.Name, target.Symbol(k, k.Mixes[0]))
			}
			fmt.Fprintf(&text, "default:\nreturn %s(o, from, to)\n}\n}\n\n", portable.Symbol(k, "Portable"))
		}
		for _, target := range x86.Targets() {
			for _, mix := range k.Mixes {
				fmt.Fprintf(&text, "//go:noescape\nfunc %s(o *operands, from, to int) int\n\n", target.Symbol(k, mix))
			}
		}
	}
	return text.String()
}
