package ir

import (
	"math"

	"github.com/settle-engine/settle/internal/kernel"
)

// A Builder makes a Program step by step.
type Builder struct {
	Origin Origin // of new draws
	// Internal marks new steps as the workings of a distribution, whose conditions are no events of the model.
	Internal bool
	// Traced makes Finish add the columns of Program.Ways. The program makes the same draws without them.
	Traced bool
	// Tabulated makes Finish start each chain from a table. The samples keep their distribution, but not their draws.
	Tabulated bool

	body, current *Region
	constants     map[uint64]*Node
	computed      map[expression]*Node
	tables        map[span]facts
	lane, start   *Node
	size, draws   int
	powerLaws     []PowerLaw
}

// A span names a table.
type span struct {
	first  *float64
	length int
}

type expression struct {
	op   kernel.Op
	args [3]*Node
}

// NewBuilder starts an empty program.
func NewBuilder() *Builder {
	body := &Region{}
	return &Builder{
		body: body, current: body,
		constants: map[uint64]*Node{},
		tables:    map[span]facts{},
		computed:  map[expression]*Node{},
		lane:      &Node{Kind: Lane, Depends: OnSample, Varying: true, facts: integers(0, 1<<20)},
		start:     &Node{Kind: Start, Depends: OnSample, facts: integers(0, 1<<63)},
	}
}

// Size counts the steps made so far.
func (b *Builder) Size() int { return b.size }

// Draws counts the places made so far that draw.
func (b *Builder) Draws() int { return b.draws }

// Unconditional reports whether every sample reaches the next step exactly once.
func (b *Builder) Unconditional() bool { return b.current == b.body }

// Const returns the constant v.
func (b *Builder) Const(v float64) *Node {
	const remembered = 1 << 16 // a long constant loop must not fill memory
	node := b.constants[math.Float64bits(v)]
	if node == nil {
		node = Number(v)
		if len(b.constants) < remembered {
			b.constants[math.Float64bits(v)] = node
		}
	}
	return node
}

// Input returns the index-th argument of a Function.
func (b *Builder) Input(index int) *Node {
	return &Node{Kind: Input, Index: index, Depends: OnInput}
}

// Column returns the index-th of the finite values that the caller supplies for each sample.
func (b *Builder) Column(index int) *Node {
	return b.emit(b.current, &Node{Kind: Column, Index: index, Depends: OnSample})
}

// SampleNumber returns the sample's number, counted from first.
func (b *Builder) SampleNumber(first float64) *Node {
	return b.Apply(kernel.Add, b.lane, b.Apply(kernel.Add, b.start, b.Const(first)))
}

// Apply returns op of args.
func (b *Builder) Apply(op kernel.Op, args ...*Node) *Node {
	var values [3]float64
	key, known := expression{op: op}, true
	for i, arg := range args {
		key.args[i], values[i] = arg, arg.Value
		known = known && arg.Kind == Const
	}
	if known {
		return b.Const(op.Eval(values[:len(args)]...))
	}
	if same := identity(op, args); same != nil {
		return same
	}
	if node := b.computed[key]; node != nil && b.inScope(node) {
		return node
	}
	node := b.pure(&Node{Kind: Apply, Op: op, Args: append([]*Node(nil), args...)})
	b.computed[key] = node
	return node
}

// identity returns the argument that op leaves as it is, if there is one. The sign of a zero is not kept.
func identity(op kernel.Op, args []*Node) *Node {
	switch {
	case op == kernel.Add && args[0].Is(0), op == kernel.Mul && args[0].Is(1):
		return args[1]
	case (op == kernel.Add || op == kernel.Sub) && args[1].Is(0), (op == kernel.Mul || op == kernel.Div) && args[1].Is(1):
		return args[0]
	case op == kernel.Mul && args[0].Is(0) && args[1].Kind == Draw: // so a distribution of zero width is a constant
		return args[0]
	case op != kernel.Select:
		return nil
	case args[0].Is(0):
		return args[2]
	case args[0].Kind == Const, args[1] == args[2]:
		return args[1]
	}
	return nil
}

// Draw returns a fresh standard draw.
func (b *Builder) Draw(family kernel.Draw) *Node {
	b.draws++
	return b.emit(b.current, &Node{Kind: Draw, Family: family, Origin: b.Origin, Scale: 1, Depends: OnSample})
}

// Discrete returns how many entries of the rising cdf lie below u.
func (b *Builder) Discrete(cdf []float64, u *Node) *Node {
	return b.pure(&Node{Kind: Discrete, Table: cdf, Args: []*Node{u}})
}

// Lookup returns table[index], counting from 0.
func (b *Builder) Lookup(table []float64, index *Node) *Node {
	if index.Kind == Const {
		return b.Const(table[int(index.Value)])
	}
	key := span{&table[0], len(table)}
	all, ok := b.tables[key]
	if !ok {
		all = exactly(table[0])
		for _, v := range table {
			all = all.or(exactly(v))
		}
		b.tables[key] = all
	}
	return b.pure(&Node{Kind: Lookup, Table: table, Args: []*Node{index}, facts: all})
}

// Load returns array[index], counting from 0.
func (b *Builder) Load(array *Array, index *Node) *Node {
	array.loaded = true
	return b.emit(b.current, &Node{Kind: Load, Array: array, Args: []*Node{b.lane, index}, Depends: OnSample})
}

// Store sets array[index], counting from 0.
func (b *Builder) Store(array *Array, index, value *Node) {
	b.emit(b.current, &Node{Kind: Store, Array: array, Args: []*Node{b.lane, index, value}})
}

// Check ends the run where subject breaks the rule. Shown has a value for each of the rule's names.
func (b *Builder) Check(rule Rule, subject *Node, shown ...*Node) {
	b.emit(b.current, &Node{Kind: Check, Rule: &rule, Args: append([]*Node{subject}, shown...)})
}

// Mark notes that a sample came to the index-th of the model's branches.
func (b *Builder) Mark(index int) {
	b.emit(b.current, &Node{Kind: Mark, Index: index, Rule: &Rule{}})
}

// Branch builds one arm of an If. The caller sets the region's Yields.
func (b *Builder) Branch(build func()) *Region {
	region := &Region{parent: b.current, depth: b.current.depth + 1}
	b.current = region
	build()
	b.current = region.parent
	return region
}

// If runs one of two regions made by Branch, and returns what it yields.
func (b *Builder) If(condition *Node, then, otherwise *Region) []*Node {
	node := &Node{Kind: If, Args: []*Node{condition}, Regions: []*Region{then, otherwise}}
	return b.leave(node, len(then.Yields))
}

// Loop runs body while its first parameter is 1, and returns the parameters'
// last values. Where body returns more values than it was given, the rest start
// at 0. The rule is blamed if the loop passes the step budget.
func (b *Builder) Loop(rule Rule, passes int, initial []*Node, body func(params []*Node) (next []*Node)) []*Node {
	node := &Node{Kind: Loop, Args: initial, Rule: &rule, Passes: passes}
	node.Regions = []*Region{b.Branch(func() {
		region := b.current
		region.loop = true
		carry := func() {
			region.Params = append(region.Params, &Node{Kind: Carried, Depends: OnSample, region: region, owner: node})
		}
		for range initial {
			carry()
		}
		region.Yields = body(region.Params)
		for range region.Yields[len(initial):] {
			node.Args = append(node.Args, b.Const(0))
			carry()
		}
	})}
	return b.leave(node, len(node.Args))
}

func (b *Builder) leave(control *Node, results int) []*Node {
	b.emit(b.current, control)
	for range results {
		control.Results = append(control.Results, &Node{Kind: Result, Depends: OnSample, region: b.current, owner: control, internal: b.Internal})
	}
	b.size += results
	return control.Results
}

// pure places a step that has no effect ahead of every loop that does not change its arguments.
func (b *Builder) pure(node *Node) *Node {
	needed := 0
	for _, arg := range node.Args {
		node.Depends |= arg.Depends
		if arg.region != nil {
			needed = max(needed, arg.region.depth)
		}
	}
	if node.Depends == OnInput {
		return node // a Function's steps belong to no program
	}
	home := b.current
	for region := b.current; region.depth > needed; region = region.parent {
		if region.loop {
			home = region.parent
		}
	}
	return b.emit(home, node)
}

func (b *Builder) emit(region *Region, node *Node) *Node {
	node.region, node.internal = region, b.Internal
	region.Steps = append(region.Steps, node)
	b.size++
	return node
}

func (b *Builder) inScope(node *Node) bool {
	region := b.current
	for node.region != nil && region.depth > node.region.depth {
		region = region.parent
	}
	return node.region == nil || region == node.region
}

// Finish optimises the program that yields the given columns. The Builder is spent.
func (b *Builder) Finish(columns []*Node) *Program {
	body := b.body
	body.Yields = columns
	prune(body)
	foldDraws(body)
	prune(body)
	learn(body)
	tails := heavyTails(body, b.powerLaws, b.size)
	simplify(body)
	prune(body)
	learn(body)
	chains := b.chains()
	if b.Tabulated {
		learn(body)
	}
	flatten(body)
	prune(body)
	learn(body)
	program := &Program{Body: body, Tails: tails, Switches: switches(body), Chains: chains}
	if b.Traced {
		program.Ways = addWays(body)
		prune(body)
		learn(body)
	}
	foldRows(body)
	factor(body)
	narrow(body)
	body.Walk(joinBounds)
	prune(body)
	fuseTests(body)
	prune(body)
	join(body)
	prune(body)
	return program
}
