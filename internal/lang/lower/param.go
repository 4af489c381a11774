package lower

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/settle-engine/settle/internal/lang/check"
	"github.com/settle-engine/settle/internal/lang/syntax"
)

func checkOverrides(file *syntax.File, set map[string]string) error {
	var names []string
	for param := range syntax.All[*syntax.Param](file) {
		names = append(names, param.Name.Name)
	}
	for data := range syntax.All[*syntax.Data](file) {
		names = append(names, data.Name.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if slices.Contains(names, name) {
			continue
		}
		hint := syntax.DidYouMean(name, names)
		if hint == "" && len(names) > 0 {
			hint = "; it has " + strings.Join(names, ", ")
		}
		return fmt.Errorf("--set: the model has no param %q%s", name, hint)
	}
	return nil
}

func (l *lowerer) param(s *syntax.Param) {
	name, source := s.Name.Name, s.Value
	if text, ok := l.options.Set[name]; ok {
		source = must(syntax.ParseExpr("--set "+name, text))
		must(source, check.Expr(source, builtins()))
	}
	v := l.expr(source)
	if !v.constant() {
		l.fail(source, "a param must be a constant; for a random value, write %s = ... without param", name)
	}
	l.frame.assign(name, v)
	l.model.Params = append(l.model.Params, Param{Name: name, Value: l.show(v)})
}
