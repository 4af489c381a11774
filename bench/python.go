package main

import (
	"context"
	"path/filepath"
)

// The basic models have a peer in each library, and the varied ones in Numba.
func pythonSpeed(ctx context.Context, l *lab) error {
	script := func(library string, args ...string) contender {
		args[0] = filepath.Join(l.sources, "peers", args[0])
		return l.peer(library, l.cores[0], append([]string{l.python}, args...)...)
	}
	var basic, varied []contender
	for _, library := range []string{"numpy", "numba", "jax"} {
		if !l.canImport(ctx, library) {
			continue
		}
		basic = append(basic, script(library, "arrays.py", library))
		if library == "numba" {
			varied = append(varied, script(library, "varied.py"))
		}
	}
	settle := l.timedSettle(l.cores[:1])
	return compareSpeed(ctx, l, speedGoal{mean: 8, least: 3}, race{l.models, settle, basic}, race{l.varied, settle, varied})
}

// canImport reports whether the lab's Python has a library, and says so if not.
func (l *lab) canImport(ctx context.Context, library string) bool {
	_, err := output(ctx, l.python, "-c", "import "+library)
	if err != nil {
		l.skip(l.python + " cannot import " + library + "; -python names another interpreter")
	}
	return err == nil
}
