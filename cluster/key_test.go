package cluster

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func TestDefaultKeyIsMadeOnce(t *testing.T) {
	for _, name := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	keys := make([]key, 8)
	var group sync.WaitGroup
	for i := range keys {
		group.Go(func() { keys[i] = must(loadKey("")) })
	}
	group.Wait()
	for _, k := range keys {
		if k.secret != keys[0].secret || k.file != keys[0].file {
			t.Fatal("nodes that start at once got different keys")
		}
	}
	if mode := must(os.Stat(keys[0].file)).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the key's mode is %v", mode)
	}
	if files := must(os.ReadDir(filepath.Dir(keys[0].file))); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}

func TestKeyFiles(t *testing.T) {
	clean := must(loadKey(keyFile(t, testKey))).secret
	for _, text := range []string{testKey + "\n", "\ufeff" + testKey + " \r\n\r\n"} {
		if must(loadKey(keyFile(t, text))).secret != clean {
			t.Errorf("%q is another key", text)
		}
	}
	for _, file := range []string{keyFile(t, ""), keyFile(t, "short"), keyFile(t, strings.Repeat("x", 5000)), t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		if _, err := loadKey(file); err == nil || !strings.Contains(err.Error(), file) {
			t.Errorf("got %v, want an error that names %s", err, file)
		}
	}
}
