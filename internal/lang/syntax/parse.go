package syntax

// Limits on a model's text. Later passes recurse over the tree, and rely on maxDepth.
const (
	// MaxSourceBytes is the size of the largest model.
	MaxSourceBytes = 1 << 20

	maxNesting = 2_000  // brackets, blocks and "else if"s inside one another
	maxDepth   = 20_000 // the same, and each operator of a chain such as a + b + c
)

// Parse reads a model. The file's name is used only in messages. An error is an *Error.
func Parse(file, text string) (*File, error) {
	return parse(file, text, func(p *parser) *File {
		f := &File{start: p.token.start, end: p.token.start.offset}
		f.Stmts = p.statements()
		if p.token.kind != endToken {
			fail(p.token.start, "this } closes nothing")
		}
		f.end = max(f.end, p.previous.end)
		estimateLastLine(f)
		return f
	})
}

// ParseExpr reads one expression, such as the value of a parameter. An error is an *Error.
func ParseExpr(file, text string) (Expr, error) {
	return parse(file, text, func(p *parser) Expr {
		x := p.expression()
		if p.token.kind != endToken {
			p.failAfterValue("the end")
		}
		return x
	})
}

func parse[N Node](file, text string, rule func(*parser) N) (_ N, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			err = r
		default:
			panic(r)
		}
	}()
	p := &parser{scanner: newScanner(file, text)}
	if len(text) > MaxSourceBytes {
		fail(p.scanner.pos, "a model may be at most %d MiB; put long lists of numbers in a data file", MaxSourceBytes>>20)
	}
	p.advance()
	root := rule(p)
	checkDepth(root, 1)
	return root, nil
}

func checkDepth(n Node, depth int) {
	if depth > maxDepth {
		fail(n.Pos(), "this expression chains more than %d operations; split it, or use a list and sum", maxDepth)
	}
	Walk(n, func(child Node) bool {
		if child != n {
			checkDepth(child, depth+1)
		}
		return child == n
	})
}

// A parser has no token for a line break. An operand may come on any line, but whatever would
// continue a finished expression is taken only on the same line: see continuesWith.
type parser struct {
	scanner         scanner
	previous, token token
	nesting         int
}

// advance moves on, and returns the token that was current.
func (p *parser) advance() token {
	p.previous, p.token = p.token, p.scanner.next()
	return p.previous
}

func (p *parser) peek() token {
	ahead := p.scanner
	return ahead.next()
}

// accept takes a token of kind k, on any line.
func (p *parser) accept(k kind) bool {
	if p.token.kind != k {
		return false
	}
	p.advance()
	return true
}

// continuesWith takes a token of one of the kinds, unless it starts a new statement's line.
func (p *parser) continuesWith(kinds ...kind) bool {
	for _, k := range kinds {
		if !p.token.startsLine && p.accept(k) {
			return true
		}
	}
	return false
}

// spanFrom covers everything from start to the last token taken.
func (p *parser) spanFrom(start Pos) span { return span{start: start, end: p.previous.end} }
func (p *parser) exprFrom(start Pos) expr { return expr{p.spanFrom(start)} }
func (p *parser) stmtFrom(start Pos) stmt { return stmt{p.spanFrom(start)} }

func (p *parser) enter() {
	if p.nesting++; p.nesting > maxNesting {
		fail(p.token.start, "this is nested more than %d deep", maxNesting)
	}
}

func (p *parser) leave() { p.nesting-- }

func (p *parser) name(role string) *Name {
	if isKeyword(p.token.text) && !p.token.startsLine {
		p.failKeyword()
	}
	if !p.accept(nameToken) {
		p.failExpected(role)
	}
	return &Name{expr{p.previous.span}, p.previous.text}
}

// close takes the bracket that matches open.
func (p *parser) close(open token, closer kind) {
	if p.accept(closer) {
		return
	}
	switch p.token.kind {
	case endToken, ";", "{", "}":
	default:
		if p.token.start.Line == p.previous.start.Line {
			p.failAfterValue(string(closer))
		}
	}
	fail(open.start, "this %s is not closed: expected %s before %s on line %d", open.kind, closer, p.found(), p.token.start.Line)
}

func (p *parser) found() string {
	if p.token.kind == endToken {
		return string(endToken)
	}
	return shorten(p.token.text)
}

func (p *parser) failKeyword() {
	fail(p.token.start, "%s is a keyword, and cannot be a name", p.token.text)
}

// failExpected blames an unfinished line rather than whatever follows it.
func (p *parser) failExpected(wanted string) {
	if p.previous.kind != "" && (p.token.startsLine || p.token.kind == endToken) {
		fail(p.previous.start, "expected %s after %s", wanted, shorten(p.previous.text))
	}
	fail(p.token.start, "expected %s, found %s", wanted, p.found())
}

// failAfterValue is failExpected where an expression has just ended.
func (p *parser) failAfterValue(wanted string) {
	if advice := p.misplaced(); advice != "" && !p.token.startsLine {
		fail(p.token.start, "%s", advice)
	}
	p.failExpected(wanted)
}
