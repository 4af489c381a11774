package simulations

import (
	"io"
	"os"
	"path/filepath"

	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/table"
)

// ReadData fills in Data from the files that the model names, which are relative
// to dir, or that Set names in their place, which are relative to the working
// folder. It returns their paths. Compile itself reads no file, so a model from
// elsewhere cannot make it read one.
func (s *Spec) ReadData(dir string) (paths []string, err error) {
	file, err := syntax.Parse(s.File, s.Text)
	if err != nil {
		return nil, err
	}
	s.Data = map[string][]byte{}
	for data := range syntax.All[*syntax.Data](file) {
		path, swapped := s.Set[data.Name.Name]
		if !swapped {
			if path = data.Path; !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
		}
		if s.Data[data.Name.Name], err = readTable(path); err != nil {
			return nil, syntax.Errorf(data.Pos(), "%v", err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func readTable(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// One byte over the limit is enough for the table to be refused.
	return io.ReadAll(io.LimitReader(file, table.MaxBytes+1))
}
