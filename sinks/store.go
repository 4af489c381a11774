package sinks

import (
	"fmt"
	"sync"

	"github.com/settle-engine/settle/aggregate"
	"github.com/settle-engine/settle/pipeline"
)

// A Store keeps a value for each key: a database's table, say.
type Store[K comparable, V any] interface {
	// Put sets the values of these keys, and leaves the others. It neither changes nor keeps entries.
	Put(entries aggregate.Keyed[K, V]) error
}

// Into puts a keyed result into a store, at each rolling snapshot and at the end. Each holds the
// totals so far, so a Put that is lost or repeated does no harm.
func Into[K comparable, V any](store Store[K, V]) pipeline.Sink {
	return writeFunc(func(s pipeline.Snapshot) error {
		entries, ok := s.Exported.(aggregate.Keyed[K, V])
		if !ok {
			return fmt.Errorf("the store takes a %T, but the job's result is a %T", entries, s.Exported)
		}
		return store.Put(entries)
	})
}

// A MemoryStore is a [Store] that may be read while a job runs. The zero MemoryStore is empty.
type MemoryStore[K comparable, V any] struct {
	mu     sync.RWMutex
	values map[K]V
}

// Put sets the values of these keys, all at once.
func (m *MemoryStore[K, V]) Put(entries aggregate.Keyed[K, V]) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil {
		m.values = make(map[K]V, len(entries))
	}
	for _, e := range entries {
		m.values[e.Key] = e.Value
	}
	return nil
}

// Get returns a key's value, and whether it has one.
func (m *MemoryStore[K, V]) Get(key K) (V, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	value, ok := m.values[key]
	return value, ok
}
