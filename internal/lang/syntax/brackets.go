package syntax

import "strings"

func (p *parser) list() Expr {
	open := p.advance()
	var items []Expr
	for p.token.kind != "]" {
		start := p.token.start
		item := p.expression()
		if items == nil && p.token.kind == "for" {
			g := p.generator(start, item)
			p.close(open, "]")
			g.span, g.Bracketed = p.spanFrom(open.start), true
			return g
		}
		if items = append(items, item); !p.accept(",") {
			break
		}
	}
	p.close(open, "]")
	refuseThousands(items)
	return &List{p.exprFrom(open.start), items}
}

// generator parses from the "for" that follows body.
func (p *parser) generator(start Pos, body Expr) *Generator {
	p.advance()
	clause := p.clause()
	switch p.token.kind {
	case "if":
		fail(p.token.start, "a generator has no filter, as a list's length is fixed; write sum(if c then x else 0 for x in xs)")
	case "for":
		fail(p.token.start, "a generator has one for; nest them: sum(sum(i * j for j in 1..3) for i in 1..3)")
	case ",":
		fail(p.token.start, "a generator beside other values needs brackets of its own: [x for i in 1..3]")
	}
	return &Generator{expr: p.exprFrom(start), Body: body, Clause: clause}
}

// clause parses what follows "for".
func (p *parser) clause() Clause {
	const form = "a loop is written for i in 1..10, or for x in list"
	if p.token.kind == "(" {
		fail(p.token.start, form)
	}
	variable := p.name("the loop's variable")
	if !p.accept("in") {
		fail(variable.start, form)
	}
	start := p.token.start
	over := p.rangeEnd()
	if p.continuesWith("..") {
		to := p.rangeEnd()
		over = &Range{p.exprFrom(start), over, to}
	}
	if p.continuesWith("to") {
		pos := p.previous.start
		fail(pos, "to draws a random number; a range is written %s..%s", Excerpt(over), Excerpt(p.rangeEnd()))
	}
	return Clause{variable, over}
}

func (p *parser) rangeEnd() Expr {
	p.enter()
	defer p.leave()
	return p.or()
}

// call parses what follows "name(".
func (p *parser) call(name token) Expr {
	open := p.previous
	call := &Call{Func: name.text}
	var values []Expr
	named := map[string]bool{}
	for p.token.kind != ")" {
		arg := p.argument(named)
		if values == nil && arg.Name == "" && p.token.kind == "for" {
			arg.Value = p.generator(arg.Pos, arg.Value)
		}
		call.Args, values = append(call.Args, arg), append(values, arg.Value)
		if !p.accept(",") {
			break
		}
	}
	if p.accept("given") {
		call.Given = p.expression()
		if p.token.kind == "," {
			fail(p.token.start, "given comes last, with one condition: quantile(x, 0.9 given a and b)")
		}
	}
	p.close(open, ")")
	refuseThousands(values)
	call.expr = p.exprFrom(name.start)
	return call
}

// argument parses one argument, and adds its name to those that came before.
func (p *parser) argument(named map[string]bool) Arg {
	arg := Arg{Pos: p.token.start}
	if p.token.kind == nameToken && p.peek().kind == "=" {
		arg.Name = p.advance().text
		p.advance()
		if named[arg.Name] {
			fail(arg.Pos, "the argument %s is given twice", shorten(arg.Name))
		}
		named[arg.Name] = true
	}
	arg.Value = p.expression()
	if arg.Name == "" && len(named) > 0 {
		if _, isNumber := arg.Value.(*Number); isNumber && strings.HasSuffix(arg.Pos.source.text[:arg.Pos.offset], ",") {
			fail(arg.Pos, "this value needs a name, as it follows a named argument; %s", commaInNumber)
		}
		fail(arg.Pos, "this value needs a name, as it follows a named argument")
	}
	return arg
}

// refuseThousands catches [1,500, 2,500] and max(x - 1,500, 0): a comma that could mark
// thousands, among commas that are followed by a space. [100,200,300] is three numbers.
func refuseThousands(items []Expr) {
	var suspect Expr
	spaced := false
	for i := 1; i < len(items); i++ {
		left, right := items[i-1].extent(), items[i].extent()
		before, after := left.start.source.text[left.start.offset:left.end], right.start.source.text[right.start.offset:]
		gap := left.start.source.text[left.end:right.start.offset]
		spaced = spaced || strings.Contains(gap, ", ") && !strings.ContainsAny(gap, "\r\n")
		if suspect == nil && gap == "," && endsInLeadingGroup(before) && len(after)-len(strings.TrimLeftFunc(after, isDigit)) == 3 {
			suspect = items[i]
		}
	}
	if spaced && suspect != nil {
		fail(suspect.Pos(), "this comma could mark thousands: write one number as 1_500, or put a space after the comma between two")
	}
}

// endsInLeadingGroup reports whether text ends in a whole number from 1 to 999.
func endsInLeadingGroup(text string) bool {
	last := text[len(strings.TrimRightFunc(text, func(r rune) bool { return continuesName(r) || r == '.' })):]
	return len(last) <= 3 && last != "" && last != "0" && strings.TrimFunc(last, isDigit) == "" && !strings.Contains(last, ".")
}
