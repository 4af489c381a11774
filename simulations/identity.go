package simulations

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/settle-engine/settle/internal/lang/lower"
	"github.com/settle-engine/settle/internal/lang/syntax"
	"github.com/settle-engine/settle/internal/wire"
	"github.com/settle-engine/settle/pipeline"
)

// An encodedSpec is a Spec whose bytes do not depend on the order of a map.
type encodedSpec struct {
	File, Text, Method string
	Set                map[string]string // which wire sorts
	Data               []encodedData
	CommandDigest      string // never the command itself, so that no message or file can start a program
}

type encodedData struct {
	Name    string
	Content []byte
}

// Encode gives the bytes that [Build] and [Decode] read. Equal specs give equal bytes.
func (s Spec) Encode() []byte {
	e := encodedSpec{File: s.File, Text: s.Text, Method: s.Method, CommandDigest: s.digestOfCommand()}
	if len(s.Set) > 0 {
		e.Set = s.Set
	}
	for _, name := range slices.Sorted(maps.Keys(s.Data)) {
		e.Data = append(e.Data, encodedData{name, s.Data[name]})
	}
	encoded, _ := wire.Marshal(e) // strings and bytes always encode
	return encoded
}

func (s Spec) digestOfCommand() string {
	if s.Command == "" {
		return s.commandDigest
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(s.Command)))
}

// Decode reads an encoded Spec, which need not be trusted.
func Decode(encoded []byte) (Spec, error) {
	var e encodedSpec
	if err := wire.Unmarshal(encoded, &e); err != nil {
		return Spec{}, fmt.Errorf("malformed model: %w", err)
	}
	s := Spec{File: e.File, Text: e.Text, Method: e.Method, Set: e.Set, Data: map[string][]byte{}, commandDigest: e.CommandDigest}
	for _, data := range e.Data {
		s.Data[data.Name] = data.Content
	}
	return s, nil
}

// Build compiles an encoded Spec to its job. It reads no file.
func Build(encoded []byte) (pipeline.Runner, error) {
	spec, err := Decode(encoded)
	if err != nil {
		return nil, err
	}
	model, err := Compile(spec)
	if err != nil {
		return nil, err
	}
	return model.Job(), nil
}

// identity hashes what fixes a model's samples. Saved states hold it, so it must stay the same in every release.
func identity(spec Spec, file *syntax.File, params []lower.Param) string {
	hash, text := sha256.New(), syntax.Canonical(file)
	method := spec.Method
	if method == "" {
		method = "auto"
	}
	fmt.Fprintf(hash, "model %q\nmethod %q\n", text, method)
	if digest := spec.digestOfCommand(); digest != "" {
		fmt.Fprintf(hash, "command %s\n", digest)
	}
	uses := map[string]int{}
	for word := range strings.FieldsSeq(text) {
		uses[word]++
	}
	for _, param := range params {
		if uses[param.Name] > 1 { // else it can only be a target
			fmt.Fprintf(hash, "param %q %q\n", param.Name, param.Value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Data)) {
		fmt.Fprintf(hash, "data %q %x\n", name, sha256.Sum256(spec.Data[name]))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
