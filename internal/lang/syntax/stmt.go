package syntax

import "slices"

// statements parses up to a closing brace or the end.
func (p *parser) statements() []Stmt {
	var list []Stmt
	for p.token.kind != endToken && p.token.kind != "}" {
		if p.accept(";") {
			continue
		}
		list = append(list, p.statement())
		if !p.atStatementEnd() && p.previous.kind != "}" {
			p.failAfterValue("the end of the statement")
		}
	}
	return list
}

func (p *parser) atStatementEnd() bool {
	k := p.token.kind
	return p.token.startsLine || k == endToken || k == ";" || k == "}"
}

func (p *parser) block() []Stmt {
	open := p.token
	if !p.accept("{") {
		p.failAfterValue("{")
	}
	p.enter()
	defer p.leave()
	body := p.statements()
	if !p.accept("}") {
		fail(open.start, "this { is not closed: expected } before the end")
	}
	return body
}

func (p *parser) statement() Stmt {
	start := p.token.start
	if isKeyword(p.token.text) {
		if _, assigns := assignment(p.peek().kind); assigns {
			p.failKeyword()
		}
	}
	switch p.token.kind {
	case "if":
		return p.ifStatement()
	case "for":
		p.advance()
		clause := p.clause()
		body := p.block()
		return &For{p.stmtFrom(start), clause, body}
	case "while":
		p.advance()
		cond := p.expression()
		body := p.block()
		return &While{p.stmtFrom(start), cond, body}
	case "break":
		return &Break{stmt{p.advance().span}}
	case "continue":
		return &Continue{stmt{p.advance().span}}
	case "return":
		value := p.operandOfKeyword()
		return &Return{p.stmtFrom(start), value}
	case "describe":
		value := p.operandOfKeyword()
		var given Expr
		if p.accept("given") {
			given = p.expression()
		}
		return &Describe{p.stmtFrom(start), value, given}
	case "estimate":
		return p.estimate()
	case "param":
		return p.param()
	case "fn":
		return p.function()
	case "assert":
		return p.assert()
	case "else":
		fail(start, "this else follows no if { }")
	case "*", "/", "^", "<", "<=", ">", ">=", "==", "!=", "and", "or", "to":
		fail(start, "a statement cannot start with %s; to go on from the line above, end that line with the %[1]s", p.token.text)
	case nameToken:
		if next := p.peek(); next.kind == nameToken && !next.startsLine {
			if p.token.text == "data" {
				return p.data()
			}
			if advice := foreignStatement(p.token.text); advice != "" {
				fail(start, "%s", advice)
			}
		}
	}
	return p.simpleStatement()
}

// operandOfKeyword takes a keyword, and the expression that must start on the same line.
func (p *parser) operandOfKeyword() Expr {
	if p.advance(); p.atStatementEnd() {
		p.failExpected("a value")
	}
	return p.expression()
}

func assignment(k kind) (op Op, ok bool) {
	switch k {
	case "=", "+=", "-=", "*=", "/=":
		return Op(k[:1]), true
	}
	return "", false
}

// simpleStatement parses an assignment or a bare expression.
func (p *parser) simpleStatement() Stmt {
	start := p.token.start
	if p.token.startsLine && (p.token.kind == ")" || p.token.kind == "]") {
		fail(start, "this %s closes nothing", p.token.kind)
	}
	p.token.startsLine = false // a mistake here is this line's, not the one above's
	target := p.expression()
	op, assigns := assignment(p.token.kind)
	if !assigns || p.token.startsLine {
		return p.bare(start, target)
	}
	assign := &Assign{Op: op}
	for assign.Name == nil {
		switch t := target.(type) {
		case *Name:
			assign.Name = t
		case *Index:
			assign.Indices, target = append(assign.Indices, t.Index), t.X
		case *Call:
			fail(start, "to define a function, write fn %s = value", Excerpt(t))
		default:
			fail(start, "only a variable or a list's item can be set, not %s; to compare, write ==", Excerpt(t))
		}
	}
	slices.Reverse(assign.Indices)
	p.advance()
	assign.Value = p.expression()
	assign.stmt = p.stmtFrom(start)
	return assign
}

// bare makes a statement of an expression. A target after it makes it an estimate.
func (p *parser) bare(start Pos, value Expr) Stmt {
	if p.token.kind != "within" {
		return &Unused{p.stmtFrom(start), value}
	}
	return p.finishEstimate(start, &Estimate{Value: value, Implicit: true})
}

func (p *parser) ifStatement() Stmt {
	p.enter()
	defer p.leave()
	start := p.advance().start
	cond := p.expression()
	if p.token.kind == "then" {
		return p.bare(start, p.conditional(start, cond))
	}
	s := &If{Cond: cond, Then: p.block()}
	if p.accept("else") {
		if p.token.kind == "if" {
			s.Else = []Stmt{p.ifStatement()}
		} else {
			s.Else = p.block()
		}
	}
	s.stmt = p.stmtFrom(start)
	return s
}

func (p *parser) param() Stmt {
	start := p.advance().start
	name := p.name("the parameter's name")
	if !p.accept("=") {
		fail(name.start, "a parameter needs a default: param %s = 1", Excerpt(name))
	}
	value := p.expression()
	return &Param{p.stmtFrom(start), name, value}
}

func (p *parser) data() Stmt {
	start := p.advance().start
	name := p.name("the table's name")
	if !p.accept("=") || p.token.kind != stringToken {
		fail(name.start, `a table is written data %s = "file.csv"`, Excerpt(name))
	}
	path := p.string("")
	return &Data{p.stmtFrom(start), name, path.Value}
}

func (p *parser) assert() Stmt {
	start := p.token.start
	if p.peek().kind == "(" && p.messageInParentheses() {
		fail(start, `assert takes no parentheses: assert x > 0, "x must be positive"`)
	}
	s := &Assert{Cond: p.operandOfKeyword()}
	if p.continuesWith(",") {
		s.Message = p.string("a message in quotes").Value
	}
	s.stmt = p.stmtFrom(start)
	return s
}

// messageInParentheses looks for the comma of assert(cond, "message").
func (p *parser) messageInParentheses() bool {
	ahead := p.scanner
	for t := ahead.next(); ahead.brackets > 0 && t.kind != endToken; t = ahead.next() {
		if t.kind == "," && ahead.brackets == 1 {
			return true
		}
	}
	return false
}

func (p *parser) function() Stmt {
	start := p.advance().start
	f := &Func{Name: p.name("the function's name")}
	open := p.token
	if !p.accept("(") {
		p.failExpected("( and the function's arguments")
	}
	for p.token.kind != ")" {
		f.Params = append(f.Params, p.name("an argument's name"))
		if p.token.kind == "=" {
			fail(p.token.start, "a function's arguments have no defaults")
		}
		if !p.accept(",") {
			break
		}
	}
	p.close(open, ")")
	switch {
	case p.token.kind == "{":
		f.Body = p.block()
	case p.accept("="):
		valueStart := p.token.start
		value := p.expression()
		f.Body = []Stmt{&Return{p.stmtFrom(valueStart), value}}
	default:
		p.failExpected("= or {")
	}
	f.stmt = p.stmtFrom(start)
	return f
}
