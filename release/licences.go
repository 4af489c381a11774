package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

type module struct {
	Path, Version, Dir string
	Main               bool
}

// licences joins the licence files of everything that is linked or embedded in a target's build.
func licences(t target) ([]byte, error) {
	folders, err := linkedFolders(t)
	if err != nil {
		return nil, err
	}
	isLicence := regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([-.].*)?$`)
	text := bytes.NewBufferString("settle holds the following software. 'go mod download PATH@VERSION' fetches a module's source.\n")
	for _, m := range slices.SortedFunc(maps.Keys(folders), func(a, b module) int { return strings.Compare(a.Path, b.Path) }) {
		before := text.Len()
		for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders[m]))) {
			entries, err := os.ReadDir(filepath.Join(m.Dir, folder))
			if err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if entry.IsDir() || !isLicence.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
					continue
				}
				name := filepath.Join(folder, entry.Name())
				licence, err := os.ReadFile(filepath.Join(m.Dir, name))
				if err != nil {
					return nil, err
				}
				fmt.Fprintf(text, "\n==== %s: %s ====\n\n%s", strings.TrimSpace(m.Path+" "+m.Version), filepath.ToSlash(name), licence)
			}
		}
		if text.Len() == before && !m.Main {
			return nil, fmt.Errorf("%s has no licence file in %s", m.Path, m.Dir)
		}
	}
	return text.Bytes(), nil
}

// linkedFolders lists, within each module, the folders that hold a linked package or an embedded
// file, and those above them: wherever a licence that covers the build may lie.
func linkedFolders(t target) (map[module][]string, error) {
	toolchain, err := output(goFor(t, "env", "GOVERSION", "GOROOT"))
	if err != nil {
		return nil, err
	}
	version, dir, _ := strings.Cut(strings.TrimSpace(toolchain), "\n")
	folders := map[module][]string{{Path: "Go", Version: version, Dir: dir}: {"."}}

	listing, err := output(goFor(t, "list", "-deps", "-json=Dir,Module,EmbedFiles", mainPackage))
	if err != nil {
		return nil, err
	}
	for packages := json.NewDecoder(strings.NewReader(listing)); packages.More(); {
		var p struct {
			Dir        string
			Module     *module
			EmbedFiles []string
		}
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		if p.Module == nil {
			continue // the standard library
		}
		within, err := filepath.Rel(p.Module.Dir, p.Dir)
		if err != nil {
			return nil, err
		}
		for _, name := range append(p.EmbedFiles, "any.go") {
			for path := filepath.Join(within, name); path != "."; {
				path = filepath.Dir(path)
				folders[*p.Module] = append(folders[*p.Module], path)
			}
		}
	}
	return folders, nil
}
