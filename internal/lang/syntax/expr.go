package syntax

// expression parses, from the loosest operator to the tightest:
//
//	to    or    and    not    < <= > >= == !=    + -    * /    sign    ^    f(x) x[i] x.name
func (p *parser) expression() Expr {
	p.enter()
	defer p.leave()
	start := p.token.start
	low := p.or()
	if !p.continuesWith("to") {
		return low
	}
	opPos := p.previous.start
	high := p.or()
	if hasBareOperator(low) || hasBareOperator(high) {
		failAmbiguousTo(opPos, low, high)
	}
	if p.continuesWith("to") {
		fail(p.previous.start, "to joins two values; for three, write pert(min=1, mode=2, max=5)")
	}
	if isZero(low) {
		fail(start, "0 to %s would be a normal that is negative 5%% of the time; start above 0, as in 0.1 to 10, or write uniform(0, %[1]s)", Excerpt(high))
	}
	return &Binary{p.exprFrom(start), To, opPos, low, high}
}

// hasBareOperator reports whether x has an operator other than a sign outside parentheses.
func hasBareOperator(x Expr) bool {
	if x.extent().grouped {
		return false
	}
	switch x := x.(type) {
	case *Binary, *Compare:
		return true
	case *Unary:
		return x.Op == Not || hasBareOperator(x.X)
	}
	return false
}

func failAmbiguousTo(pos Pos, low, high Expr) {
	group := func(x Expr) string {
		if hasBareOperator(x) || x.extent().grouped {
			return "(" + Excerpt(x) + ")"
		}
		return Excerpt(x)
	}
	other := "put (a to b) in parentheses of its own"
	if b, ok := low.(*Binary); ok && hasBareOperator(low) && !hasBareOperator(high) {
		other = group(b.X) + " " + string(b.Op) + " (" + group(b.Y) + " to " + group(high) + ")"
	} else if b, ok := high.(*Binary); ok && !hasBareOperator(low) {
		other = "(" + group(low) + " to " + group(b.X) + ") " + string(b.Op) + " " + group(b.Y)
	}
	fail(pos, "to beside another operator needs parentheses: write %s to %s, or %s", group(low), group(high), other)
}

func isZero(x Expr) bool {
	if signed, ok := x.(*Unary); ok && signed.Op != Not {
		return isZero(signed.X)
	}
	n, ok := x.(*Number)
	return ok && n.Value == 0
}

func (p *parser) or() Expr      { return p.chain((*parser).and, "or") }
func (p *parser) and() Expr     { return p.chain((*parser).not, "and") }
func (p *parser) sum() Expr     { return p.chain((*parser).product, "+", "-") }
func (p *parser) product() Expr { return p.chain((*parser).signed, "*", "/") }

// chain parses operands joined by operators that group to the left.
func (p *parser) chain(operand func(*parser) Expr, operators ...kind) Expr {
	start := p.token.start
	x := operand(p)
	for p.continuesWith(operators...) {
		op, opPos := Op(p.previous.kind), p.previous.start
		y := operand(p)
		x = &Binary{p.exprFrom(start), op, opPos, x, y}
	}
	return x
}

func (p *parser) not() Expr {
	if p.token.kind == "not" {
		return p.prefix((*parser).not)
	}
	return p.comparison()
}

func (p *parser) signed() Expr {
	if p.token.kind == "-" || p.token.kind == "+" {
		return p.prefix((*parser).signed)
	}
	return p.power()
}

func (p *parser) prefix(operand func(*parser) Expr) Expr {
	p.enter()
	defer p.leave()
	op := p.advance()
	x := operand(p)
	return &Unary{p.exprFrom(op.start), Op(op.kind), x}
}

func (p *parser) comparison() Expr {
	start := p.token.start
	first := p.sum()
	var ops []Op
	var others []Expr
	for p.continuesWith("<", "<=", ">", ">=", "==", "!=") {
		ops = append(ops, Op(p.previous.kind))
		others = append(others, p.sum())
	}
	if ops == nil {
		return first
	}
	return &Compare{p.exprFrom(start), append([]Expr{first}, others...), ops}
}

func (p *parser) power() Expr {
	start := p.token.start
	base := p.postfix()
	if !p.continuesWith("^") {
		return base
	}
	p.enter()
	defer p.leave()
	opPos := p.previous.start
	exponent := p.signed()
	return &Binary{p.exprFrom(start), Pow, opPos, base, exponent}
}

func (p *parser) postfix() Expr {
	start := p.token.start
	x := p.primary()
	for {
		switch {
		case p.continuesWith("["):
			open := p.previous
			index := p.expression()
			if p.token.kind == "," {
				fail(p.token.start, "a list of lists takes one index at a time: x[i][j]")
			}
			p.close(open, "]")
			x = &Index{p.exprFrom(start), x, index}
		case p.continuesWith("."):
			name := p.word("a column's name")
			if p.continuesWith("(") {
				fail(start, "a function has no prefix: write %s(x)", shorten(name))
			}
			x = &Field{p.exprFrom(start), x, name}
		default:
			return x
		}
	}
}

// word takes a name or a keyword: a table's columns may be called "to" or "estimate".
func (p *parser) word(role string) string {
	if p.token.startsLine || p.token.kind != nameToken && !isKeyword(p.token.text) {
		p.failExpected(role)
	}
	return p.advance().text
}

func (p *parser) primary() Expr {
	switch first := p.token; first.kind {
	case numberToken:
		return p.advance().number
	case stringToken:
		return p.string("")
	case nameToken:
		p.advance()
		if p.continuesWith("(") {
			return p.call(first)
		}
		return &Name{expr{first.span}, first.text}
	case "(":
		p.advance()
		x := p.expression()
		if p.token.kind == "," && p.misplaced() == "" {
			fail(p.token.start, "a list is written in square brackets: [a, b]")
		}
		p.close(first, ")")
		x.extent().grouped = true
		return x
	case "[":
		return p.list()
	case "if":
		p.advance()
		return p.conditional(first.start, p.expression())
	case "not":
		fail(first.start, "not needs parentheses here: (not x)")
	}
	p.failExpected("a value")
	return nil
}

func (p *parser) string(role string) *String {
	if !p.accept(stringToken) {
		p.failExpected(role)
	}
	text := p.previous.text
	return &String{expr{p.previous.span}, text[1 : len(text)-1]}
}

// conditional parses what follows "if cond".
func (p *parser) conditional(start Pos, cond Expr) Expr {
	if p.token.kind == "{" {
		fail(p.token.start, "an if that gives a value is written if c then a else b")
	}
	if !p.accept("then") {
		p.failAfterValue("then")
	}
	const needsBraces = "then gives a value; to run statements, write if c { x = 1 }"
	if k := p.token.kind; k == "{" || k == "break" || k == "continue" || k == "return" {
		fail(p.token.start, needsBraces)
	}
	then := p.expression()
	if _, assigns := assignment(p.token.kind); assigns {
		fail(p.token.start, needsBraces)
	}
	if !p.accept("else") {
		p.failAfterValue("else and a value")
	}
	otherwise := p.expression()
	return &Conditional{p.exprFrom(start), cond, then, otherwise}
}
