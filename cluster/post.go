package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/settle-engine/settle/internal/wire"
)

// A peer is one start of one process: its name is never used again.
type peer struct{ Name, Address string }

func (p peer) check() error {
	if _, err := netip.ParseAddrPort(p.Address); err != nil || p.Name == "" || len(p.Name) > 128 {
		return fmt.Errorf("%q at %q is no member", p.Name, p.Address)
	}
	return nil
}

// An envelope carries one part of a message. memberlist accepts a recording of its traffic as new, so an envelope
// names its one recipient, has a number that is accepted once, and expires.
type envelope struct {
	From        peer
	To          string
	Number      uint64 // the parts of a message have consecutive numbers
	Sent        int64  // Unix seconds
	Part, Parts int
	Body        []byte
}

// replayWindow is by how many envelopes one may be overtaken.
const replayWindow = 64

// A post office sends messages with no promise that they arrive, or arrive in order, and takes each in at most once.
type post struct {
	self    peer
	deliver func(to peer, envelope []byte) error
	failed  func(to peer)

	mu       sync.Mutex
	numbered uint64
	queues   map[peer][][]byte // a peer is here while a goroutine sends to it
	drained  chan struct{}     // closed when the queues next are empty
	senders  map[string]*sender
}

// A sender is what is remembered of a peer's envelopes.
type sender struct {
	heard   time.Time
	numbers []uint64            // the highest so far, in order
	partial map[uint64][][]byte // messages by the number of their first part
}

// send never blocks. A peer that does not keep up loses messages.
func (p *post) send(to peer, body []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	queue, sending := p.queues[to]
	if len(queue) >= maxQueued {
		return
	}
	if len(p.queues) == 0 {
		p.drained = make(chan struct{})
	}
	p.queues[to] = append(queue, body)
	if !sending {
		go p.drain(to)
	}
}

func (p *post) drain(to peer) {
	for ok := true; ; {
		p.mu.Lock()
		queue := p.queues[to]
		if len(queue) == 0 || !ok {
			if delete(p.queues, to); len(p.queues) == 0 {
				close(p.drained)
			}
			p.mu.Unlock()
			return
		}
		body := queue[0]
		queue[0], p.queues[to] = nil, queue[1:]
		e := envelope{From: p.self, To: to.Name, Number: p.numbered + 1, Parts: (len(body) + partBytes - 1) / partBytes}
		p.numbered += uint64(e.Parts)
		p.mu.Unlock()

		for e.Body = range slices.Chunk(body, partBytes) {
			e.Sent = time.Now().Unix()
			if ok = p.deliver(to, encode(e)) == nil; !ok {
				p.failed(to)
				break
			}
			e.Number, e.Part = e.Number+1, e.Part+1
		}
	}
}

// flush waits until everything has been sent, or for so long.
func (p *post) flush(patience time.Duration) {
	p.mu.Lock()
	drained := p.drained
	p.mu.Unlock()
	if drained == nil {
		return
	}
	select {
	case <-drained:
	case <-time.After(patience):
	}
}

// open gives the message that an envelope completes. It gives none for a replay or for another node's mail.
func (p *post) open(raw []byte) (from peer, body []byte, err error) {
	var e envelope
	if err := wire.Unmarshal(raw, &e); err != nil {
		return peer{}, nil, err
	}
	switch skew := time.Since(time.Unix(e.Sent, 0)).Abs(); {
	case e.From.check() != nil:
		return peer{}, nil, e.From.check()
	case e.Part < 0 || e.Part >= e.Parts || e.Parts > maxMessageBytes/partBytes || len(e.Body) == 0 || len(e.Body) > partBytes:
		return peer{}, nil, errors.New("a message is malformed or too large")
	case e.To != p.self.Name:
		return peer{}, nil, nil
	case skew > maxSkew:
		return peer{}, nil, fmt.Errorf("the clock of %s is %v from this machine's, or its message is a replay", e.From.Name, skew.Round(time.Minute))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.senders[e.From.Name]
	if s == nil {
		s = &sender{}
		p.senders[e.From.Name] = s
	}
	if !s.isNew(e.Number) {
		return peer{}, nil, nil
	}
	s.heard = time.Now()
	return e.From, s.assemble(e), nil
}

func (s *sender) isNew(number uint64) bool {
	at, seen := slices.BinarySearch(s.numbers, number)
	if seen || at == 0 && len(s.numbers) == replayWindow {
		return false
	}
	if s.numbers = slices.Insert(s.numbers, at, number); len(s.numbers) > replayWindow {
		s.numbers = slices.Delete(s.numbers, 0, 1)
	}
	return true
}

func (s *sender) assemble(e envelope) []byte {
	if e.Parts == 1 {
		return e.Body
	}
	first := e.Number - uint64(e.Part)
	parts := s.partial[first]
	if len(parts) != e.Parts {
		// A peer sends one message after another, so all but the latest few have lost a part.
		if s.partial == nil || len(s.partial) == 4 {
			s.partial = map[uint64][][]byte{}
		}
		parts = make([][]byte, e.Parts)
		s.partial[first] = parts
	}
	parts[e.Part] = e.Body
	if slices.ContainsFunc(parts, func(part []byte) bool { return part == nil }) {
		return nil
	}
	delete(s.partial, first)
	return bytes.Join(parts, nil)
}

// forget drops senders whose envelopes have all expired, and parts that wait in vain.
func (p *post) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for name, s := range p.senders {
		if quiet := time.Since(s.heard); quiet > 2*maxSkew {
			delete(p.senders, name)
		} else if quiet > time.Minute {
			s.partial = nil
		}
	}
}

// encode is for this package's own types, which always can be.
func encode[T envelope | message | meta | terms](value T) []byte {
	encoded, err := wire.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
