package cluster

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const leastKeyBytes, mostKeyBytes = 16, 4096

// A key encrypts a cluster's traffic.
type key struct {
	secret [sha256.Size]byte
	file   string
	made   bool // just now, so no other machine has it
}

// loadKey reads a key file. With no name it takes the user's own, which it makes on first use.
func loadKey(file string) (key, error) {
	if file != "" {
		return readKey(file)
	}
	folder, err := os.UserConfigDir()
	if err != nil {
		return key{}, fmt.Errorf("no folder for the cluster's key (%w); name a key file", err)
	}
	file = filepath.Join(folder, "settle", "key")
	if k, err := readKey(file); !errors.Is(err, fs.ErrNotExist) {
		return k, err
	}
	if err := makeKey(file); err != nil {
		return key{}, fmt.Errorf("cannot make the cluster's key: %w", err)
	}
	k, err := readKey(file)
	k.made = true
	return k, err
}

// KeyFile is the path of the key that the node uses.
func (n *Node) KeyFile() string { return n.key.file }

func readKey(file string) (key, error) {
	f, err := os.Open(file)
	if err != nil {
		return key{}, fmt.Errorf("cannot read the cluster's key: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, mostKeyBytes+1))
	if err != nil {
		return key{}, fmt.Errorf("cannot read the cluster's key: %w", err)
	}
	// A copy that went through an editor is the same key.
	trimmed := bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
	if len(trimmed) < leastKeyBytes || len(text) > mostKeyBytes {
		return key{}, fmt.Errorf("%s is no key: it must hold %d to %d random bytes, such as the output of 'openssl rand -hex 32'",
			file, leastKeyBytes, mostKeyBytes)
	}
	return key{secret: sha256.Sum256(trimmed), file: file}, nil
}

// makeKey links a whole file into place, so nodes that start at once on a shared home all get the first one's key.
func makeKey(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "key")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, rand.Text()+rand.Text())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), file); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
