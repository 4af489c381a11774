package syntax

import "strings"

// Canonical gives the tokens that fix a model's samples, a statement to a line. It leaves out comments, layout,
// targets, and what --set can replace: the values of params and the paths of data.
func Canonical(f *File) string {
	starts := map[int]string{} // by offset, what goes before a statement
	skips := map[int]int{}     // by offset, where a stretch that is left out ends
	for s := range All[Stmt](f) {
		starts[s.Pos().offset] = "\n"
		switch s := s.(type) {
		case *Estimate:
			starts[s.Pos().offset] = "\nestimate " // written or not
		case *Param:
			skips[s.Name.Pos().offset] = s.end
		case *Data:
			skips[s.Name.Pos().offset] = s.end
		}
	}
	var out strings.Builder
	source := f.Pos().source
	scan := scanner{pos: Pos{source: source, Line: 1, Col: 1}}
	skipUntil, inTarget := 0, false
	for t := scan.next(); t.kind != endToken; t = scan.next() {
		if t.start.offset < skipUntil {
			continue
		}
		skipUntil = skips[t.start.offset]
		if start, ok := starts[t.start.offset]; ok {
			out.WriteString(start)
			inTarget = false
		}
		// A target comes last in a statement of the top level, so it lasts until the next one.
		if inTarget = inTarget || t.kind == "within"; !inTarget && t.kind != ";" && t.kind != "estimate" {
			out.WriteString(t.text + " ")
		}
	}
	return out.String()
}
