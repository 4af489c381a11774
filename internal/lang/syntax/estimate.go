package syntax

import "strings"

func (p *parser) estimate() Stmt {
	start := p.token.start
	e := &Estimate{Value: p.operandOfKeyword()}
	if p.continuesWith("=") {
		e.setLabel(e.Value)
		e.Value = p.expression()
	}
	if p.continuesWith("for") {
		clause := p.clause()
		e.Family = &clause
		if e.Index == nil {
			e.Index = &Name{clause.Var.expr, clause.Var.Name}
		}
	}
	p.finishEstimate(start, e)
	if e.Index != nil && e.Family == nil {
		fail(e.Index.Pos(), "a label with an index makes a family, and needs a for on the same line: estimate over[t] = prob(x > t) for t in [1, 10]")
	}
	return e
}

// setLabel takes apart what stood before the =.
func (e *Estimate) setLabel(label Expr) {
	if indexed, ok := label.(*Index); ok {
		label, e.Index = indexed.X, indexed.Index
	}
	switch label := label.(type) {
	case *Name:
		e.Label = label.Name
	case *String:
		e.Label = label.Value
	}
	if e.Named = true; e.Label == "" {
		fail(label.Pos(), "an estimate's label is a name or text in quotes, not %s; to compare, write ==", Excerpt(label))
	}
}

// finishEstimate parses the target, if there is one.
func (p *parser) finishEstimate(start Pos, e *Estimate) Stmt {
	if !e.Named {
		e.Label = e.Value.Text()
	}
	if p.accept("within") {
		e.Within = p.expression()
		for n := range All[*Number](e.Within) {
			if n.Percent && n != e.Within {
				fail(n.start, "a relative target is one number, as in within 0.5%%; write an absolute one without %%")
			}
			e.Relative = n.Percent
		}
		if p.continuesWith("for") {
			fail(p.previous.start, "within comes last: estimate over[t] = prob(x > t) for t in [1, 10] within 1%%")
		}
	}
	e.stmt = p.stmtFrom(start)
	return e
}

// estimateLastLine makes an estimate of the last line of a model that asks for nothing else.
// Functions may be defined below that line.
func estimateLastLine(f *File) {
	last, above := -1, -1
	for i, s := range f.Stmts {
		switch s.(type) {
		case *Estimate, *Describe:
			return
		case *Func:
		default:
			last, above = i, i-1
		}
	}
	if last < 0 {
		return
	}
	line, ok := f.Stmts[last].(*Unused)
	if !ok {
		return
	}
	if above >= 0 && seemsToContinue(f.Stmts[above], line) {
		fail(line.start, "to go on from the line above, end that line with the %c; to estimate this line, write estimate %s", line.Text()[0], Excerpt(line))
	}
	f.Stmts[last] = &Estimate{stmt: line.stmt, Label: line.Value.Text(), Value: line.Value, Implicit: true}
}

// seemsToContinue reports whether a line such as "- cost" could be the rest of the one above.
// "-mean(x)" below a line that sets x could not.
func seemsToContinue(above Stmt, line *Unused) bool {
	text := line.Text()
	between := line.start.source.text[above.extent().end:line.start.offset]
	if text[0] != '-' && text[0] != '+' || strings.Contains(oneLine(between), ";") {
		return false
	}
	var set string
	switch above := above.(type) {
	case *Assign:
		set = above.Name.Name
	case *Param:
		set = above.Name.Name
	default:
		return text[1] == ' '
	}
	for name := range All[*Name](line) {
		if name.Name == set {
			return text[1] == ' '
		}
	}
	return true
}
