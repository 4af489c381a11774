package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
)

const docFolder = "/usr/share/doc/settle/"

// A file is a package, or something in one.
type file struct {
	name       string // in an archive
	installed  string // where the .deb puts it
	data       []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// A bundle is a program and all that ships with it.
type bundle struct {
	program
	files []file
}

func newBundle(p program, manuals []file) (bundle, error) {
	binary, err := os.ReadFile(p.path)
	if err != nil {
		return bundle{}, err
	}
	notices, err := licences(p.target)
	return bundle{p, append([]file{
		{name: filepath.Base(p.path), installed: "/usr/bin/settle", data: binary, executable: true},
		{name: "THIRD-PARTY-LICENSES.txt", installed: docFolder + "THIRD-PARTY-LICENSES.txt", data: notices},
	}, manuals...)}, err
}

func (b bundle) stem() string { return "settle_" + b.version + "_" + b.os + "_" + b.arch }

// tree is the bundle as an archive holds it, in one folder.
func (b bundle) tree() fs.FS {
	tree := fstest.MapFS{}
	for _, f := range b.files {
		name := b.stem() + "/" + f.name
		tree[name] = &fstest.MapFile{Data: f.data, Mode: f.mode(), ModTime: b.committed}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			tree[filepath.ToSlash(dir)] = &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: b.committed}
		}
	}
	return tree
}

func (b bundle) tar() (file, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	err := errors.Join(archive.AddFS(b.tree()), archive.Close(), compressed.Close())
	return file{name: b.stem() + ".tar.gz", data: out.Bytes()}, err
}

func (b bundle) zip() (file, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	err := errors.Join(archive.AddFS(b.tree()), archive.Close())
	return file{name: b.stem() + ".zip", data: out.Bytes()}, err
}

// deb unpacks the bundle under stage, since nfpm reads what it packs from the disk.
func (b bundle) deb(stage string) (file, error) {
	if err := os.CopyFS(stage, b.tree()); err != nil {
		return file{}, err
	}
	info := nfpm.WithDefaults(&nfpm.Info{
		Name: "settle", Version: b.version, Arch: b.arch, MTime: b.committed,
		Section: "math", Priority: "optional", Maintainer: "The settle project",
		Description: "Monte Carlo models and series, run to a precision target\n" +
			"settle runs a model until each estimate's confidence interval is as narrow as asked.",
	})
	for _, f := range b.files {
		info.Contents = append(info.Contents, &files.Content{
			Source: filepath.Join(stage, b.stem(), f.name), Destination: f.installed,
			FileInfo: &files.ContentFileInfo{Mode: f.mode(), MTime: b.committed},
		})
	}
	var out bytes.Buffer
	err := deb.Default.Package(info, &out)
	return file{name: b.stem() + ".deb", data: out.Bytes()}, err
}
