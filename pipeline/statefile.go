package pipeline

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/settle-engine/settle/internal/wire"
)

// docs/state.md describes the format.
const (
	stateMagic   = "settle state "
	stateVersion = 1
)

// The causes for which a state file is refused.
var (
	ErrDamaged   = errors.New("is damaged")
	ErrInUse     = errors.New("is in use by another run")
	ErrOtherJob  = errors.New("belongs to another job")
	ErrOtherSeed = errors.New("has another seed")
)

// A State is the contents of a state file.
type State struct {
	path string
	body stateBody
}

type stateBody struct {
	Identity   string
	Definition []byte
	Runs       []savedRun // each with a seed of its own; the latest comes last
}

// A savedRun is what one engine computed from one seed.
type savedRun struct {
	Engine        int
	Seed, Samples uint64
	Method        string
	Planned       bool // its accumulators follow plans, and so merge with no other run's
	Fixed         bool // its samples do not depend on the seed
	// Ledger can be read where Shape is equal, and gone on with where Blocks and Engine are too.
	Shape, Blocks string
	Ledger        []byte
	// Estimates can be read by any release. They have an interval for each of Levels.
	Levels    []float64
	Estimates []savedEstimate
}

type savedEstimate struct {
	Name               string
	Value              float64
	Low, High          []float64
	Count              uint64
	Certain, Tentative bool
	Flat               bool
	Unreachable        string
	Notes              []string
}

// ReadState reads a state file, which a run may be using.
func ReadState(path string) (*State, error) {
	// Opening a pipe would wait for a writer.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file, and cannot hold a state", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var data bytes.Buffer
	_, err = data.ReadFrom(io.LimitReader(file, int64(len(stateMagic))))
	if err == nil && data.String() == stateMagic {
		_, err = data.ReadFrom(file)
	}
	if err != nil {
		return nil, err
	}
	body, err := decodeState(data.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return &State{path, body}, nil
}

// Identity is that of the job that saved the state.
func (s *State) Identity() string { return s.body.Identity }

// Definition is the Config.Definition of the run that saved the state.
func (s *State) Definition() []byte { return s.body.Definition }

// Seed is the seed that the state began with.
func (s *State) Seed() uint64 { return s.body.Runs[0].Seed }

// HasSeed reports whether a run with this seed may go on from the state: it is Seed, or one that a later release took.
func (s *State) HasSeed(seed uint64) bool {
	return slices.ContainsFunc(s.body.Runs, func(run savedRun) bool { return run.Seed == seed })
}

// Samples is the number of samples saved.
func (s *State) Samples() uint64 { return samplesOf(distinct(s.body.Runs)) }

// fits reports why a run cannot go on from the state.
func (s *State) fits(identity string, seed uint64) error {
	if identity != s.Identity() {
		return fmt.Errorf("%s %w: its model, parameters, data or method differ", s.path, ErrOtherJob)
	}
	if !s.HasSeed(seed) {
		return fmt.Errorf("%s %w: %d, not %d", s.path, ErrOtherSeed, s.Seed(), seed)
	}
	return nil
}

func encodeState(body stateBody) ([]byte, error) {
	encoded, err := wire.Marshal(body)
	data := append(fmt.Appendf(nil, "%s%d\n", stateMagic, stateVersion), encoded...)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...), err
}

// decodeState's errors go on from the file's name.
func decodeState(data []byte) (body stateBody, err error) {
	rest, ok := bytes.CutPrefix(data, []byte(stateMagic))
	if !ok {
		return body, fmt.Errorf("%w, or is no state file: it does not begin as one", ErrDamaged)
	}
	number, rest, _ := bytes.Cut(rest, []byte("\n"))
	summed := len(data) - sha256.Size
	if len(rest) < sha256.Size || sha256.Sum256(data[:summed]) != [sha256.Size]byte(data[summed:]) {
		return body, fmt.Errorf("%w: its checksum does not match, so it was cut short or changed", ErrDamaged)
	}
	if string(number) != strconv.Itoa(stateVersion) {
		return body, fmt.Errorf("has format version %.9q, and this release reads version %d; use a later one", number, stateVersion)
	}
	if err = wire.Unmarshal(rest[:len(rest)-sha256.Size], &body); err == nil {
		err = checkRuns(body.Runs)
	}
	if err != nil {
		return body, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return body, nil
}

func checkRuns(runs []savedRun) error {
	if len(runs) == 0 {
		return errors.New("it holds no run")
	}
	var total uint64
	for _, run := range runs {
		if total += run.Samples; run.Samples > endless || total > endless {
			return errors.New("it claims too many samples")
		}
		for _, e := range run.Estimates {
			if len(e.Low) != len(run.Levels) || len(e.High) != len(run.Levels) {
				return errors.New("an estimate lacks an interval")
			}
		}
	}
	return nil
}

// A stateFile is a path that this process alone may write to.
type stateFile struct {
	name string // as it was given
	path string // past any symbolic links, so that a save replaces the file and not the link
	lock *flock.Flock
}

// lockState takes a file, and gives its state, or nil if it is missing or empty.
func lockState(name string) (*stateFile, *State, error) {
	f := &stateFile{name: name, path: name}
	if path, err := filepath.EvalSymlinks(name); err == nil {
		f.path = path
	} else if target, err := os.Readlink(name); err == nil {
		return nil, nil, fmt.Errorf("%s is a link to %s, which does not exist", name, target)
	}
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file, and cannot hold a state", name)
	}
	if err := f.acquire(); err != nil {
		return nil, nil, err
	}
	if info, err := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return f, nil, nil
	}
	state, err := ReadState(name)
	if err != nil {
		f.release()
		return nil, nil, err
	}
	return f, state, nil
}

func (f *stateFile) beside(suffix string) string {
	return filepath.Join(filepath.Dir(f.path), "."+filepath.Base(f.path)+suffix)
}

// acquire locks a file beside the state, which is itself replaced at every save.
func (f *stateFile) acquire() error {
	for {
		f.lock = flock.New(f.beside(".lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
		locked, err := f.lock.TryLock()
		if err != nil {
			return f.cannotSave(err)
		}
		if !locked {
			return fmt.Errorf("%s %w", f.name, ErrInUse)
		}
		held, err := f.lock.Stat()
		if err != nil {
			return errors.Join(f.cannotSave(err), f.lock.Unlock())
		}
		if named, err := os.Stat(f.lock.Path()); err == nil && os.SameFile(held, named) {
			return nil
		}
		// The run before removed the file between our opening and locking it.
		_ = f.lock.Unlock()
	}
}

func (f *stateFile) release() {
	// A lock file that stays behind does no harm, and the lock itself ends with the process.
	_ = os.Remove(f.lock.Path())
	_ = f.lock.Unlock()
}

// write replaces the file in one step, or leaves it as it was. Under the lock one temporary name is enough, so runs
// that are killed leave no pile of files.
func (f *stateFile) write(body stateBody) error {
	temporary := f.beside(".new")
	data, err := encodeState(body)
	if err == nil {
		_ = os.Remove(temporary)
		err = f.create(temporary, data)
	}
	if err == nil {
		err = os.Rename(temporary, f.path)
	}
	if err != nil {
		_ = os.Remove(temporary)
		return f.cannotSave(err)
	}
	if folder, err := os.Open(filepath.Dir(f.path)); err == nil {
		_ = folder.Sync() // not every system can, and a power cut then brings back the state before
		_ = folder.Close()
	}
	return nil
}

func (f *stateFile) create(path string, data []byte) error {
	mode := fs.FileMode(0o666)
	if info, err := os.Stat(f.path); err == nil {
		mode = info.Mode().Perm()
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return firstError(firstError(err, file.Sync()), file.Close())
}

func (f *stateFile) cannotSave(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err // its path is a hidden file's
	}
	return fmt.Errorf("cannot save the state to %s: %w", f.name, err)
}
