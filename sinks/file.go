package sinks

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/settle-engine/settle/pipeline"
)

// LogName is the name that [Open] takes for a [Log].
const LogName = "log"

// A NameError is a sink's name that [Open] refuses, as opposed to a file that cannot be written.
type NameError struct{ Name, Reason string }

func (e *NameError) Error() string { return fmt.Sprintf("sink %q: %s", e.Name, e.Reason) }

// A Reserved file is one that no sink may write to, under any name.
type Reserved struct {
	Role string // as in "the model"
	Info fs.FileInfo
}

// Open makes a sink of each name: [LogName] logs to log, and a path's extension picks a format.
// A [Report] is refused if about is nil.
//
// It checks that every file can be written, but changes none: a file's old content stays until
// there is something to write, and a new file that never gets anything is removed on Close.
func Open(names []string, log io.Writer, about *About, reserved ...Reserved) (_ []pipeline.Sink, err error) {
	var opened []pipeline.Sink
	defer func() {
		if err != nil {
			for _, sink := range opened {
				_ = sink.Close() // nothing was written
			}
		}
	}()
	reserved = slices.Clone(reserved)
	for _, name := range names {
		if name == LogName {
			opened = append(opened, Log(log))
			continue
		}
		format, err := formatOf(name, about)
		if err != nil {
			return nil, err
		}
		f, err := openFile(name)
		if err != nil {
			return nil, fmt.Errorf("cannot write the sink: %w", err)
		}
		opened = append(opened, fileSink{format(f), f})
		for _, r := range reserved {
			if f.info.Mode().IsRegular() && os.SameFile(f.info, r.Info) {
				return nil, &NameError{name, "it would overwrite " + r.Role}
			}
		}
		reserved = append(reserved, Reserved{fmt.Sprintf("the sink %q", name), f.info})
	}
	return opened, nil
}

func formatOf(path string, about *About) (func(io.Writer) pipeline.Sink, error) {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".jsonl", ".ndjson":
		return JSONLines, nil
	case ".csv":
		return CSV, nil
	case ".html", ".htm":
		if about == nil {
			return nil, &NameError{path, "only a model's run has a report; use a file that ends in .jsonl or .csv"}
		}
		return func(w io.Writer) pipeline.Sink { return Report(w, *about) }, nil
	}
	return nil, &NameError{path, "expected log, or a file that ends in .jsonl, .csv or .html"}
}

type fileSink struct {
	pipeline.Sink
	file *keptFile
}

func (f fileSink) Every() time.Duration { return pipeline.PaceOf(f.Sink) }

func (f fileSink) Close() error { return errors.Join(f.Sink.Close(), f.file.Close()) }

// A keptFile keeps its old content until the first write.
type keptFile struct {
	file             *os.File
	info             fs.FileInfo
	created, written bool
}

func openFile(path string) (*keptFile, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	created := err == nil
	if errors.Is(err, fs.ErrExist) {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &keptFile{file: file, info: info, created: created}, nil
}

func (f *keptFile) Write(text []byte) (int, error) {
	if !f.written && f.info.Mode().IsRegular() {
		if err := f.file.Truncate(0); err != nil {
			return 0, err
		}
	}
	f.written = true
	return f.file.Write(text)
}

func (f *keptFile) Close() error {
	err := f.file.Close()
	if f.created && !f.written {
		err = errors.Join(err, os.Remove(f.file.Name()))
	}
	return err
}
