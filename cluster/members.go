package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hashicorp/memberlist"
	"github.com/rs/zerolog"

	"github.com/settle-engine/settle/internal/wire"
)

// meta is what gossip says of a node. Every version must be able to read the first three fields.
type meta struct {
	Protocol, Engine int
	Program          string
	Workers          int
	Guest            bool
}

// abridge keeps a program's name short, since memberlist panics at more than 512 bytes of meta.
func abridge(program string) string {
	if len(program) <= 128 {
		return program
	}
	return fmt.Sprintf("%.64s… %x", program, sha256.Sum256([]byte(program)))
}

// A mismatchError says why a node may not be in this cluster.
type mismatchError string

const mismatch = "every node must run the same build"

func (e mismatchError) Error() string { return string(e) + "; " + mismatch }

func (ours meta) admit(node *memberlist.Node) (meta, error) {
	var theirs meta
	switch err := wire.Unmarshal(node.Meta, &theirs); {
	case err != nil || theirs.Protocol != ours.Protocol:
		return theirs, mismatchError(node.Address() + " runs another version of the cluster's protocol")
	case theirs.Engine != ours.Engine:
		return theirs, mismatchError(fmt.Sprintf("%s runs engine version %d, and this is version %d", node.Address(), theirs.Engine, ours.Engine))
	case theirs.Program != ours.Program:
		return theirs, mismatchError(fmt.Sprintf("%s runs the program %q, and this is %q", node.Address(), theirs.Program, ours.Program))
	}
	return theirs, nil
}

// A member is a copy of what memberlist said of a node: its own records change under the reader.
type member struct {
	peer
	meta
	hash uint64
	// silent is set from a failed message until the member is next heard. memberlist takes seconds to call it dead.
	silent bool
	left   bool
}

func (m *member) serves() bool { return !m.Guest && !m.silent && !m.left }

func hashOf(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

// leader picks a job's leader by rendezvous hashing. With nobody else to do it, that is this node.
func (n *Node) leader(h head) peer {
	best, top, id := n.self, uint64(0), hashOf(h.ID)
	for _, m := range n.members {
		eligible := m.serves()
		if len(h.Holders) > 0 {
			_, holds := slices.BinarySearch(h.Holders, m.Name)
			eligible = holds && !m.silent && !m.left
		}
		if score := rand.NewPCG(m.hash, id).Uint64(); eligible && score >= top {
			best, top = m.peer, score
		}
	}
	return best
}

// anyMember picks another member that serves the cluster, or nil.
func (n *Node) anyMember() *member {
	var picked *member
	seen := 0
	for _, m := range n.members {
		if m.serves() && m.peer != n.self {
			if seen++; rand.IntN(seen) == 0 {
				picked = m
			}
		}
	}
	return picked
}

func (n *Node) markSilent(p peer) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if m := n.members[p.Name]; m != nil && !m.silent {
		m.silent = true
		n.pokeSessions()
	}
}

func (n *Node) heardFrom(p peer, leaving bool) {
	if leaving {
		delete(n.lost, p.Address)
	}
	if m := n.members[p.Name]; m != nil && (m.silent || leaving) {
		m.silent, m.left = false, m.left || leaving
		n.pokeSessions()
	}
}

func (n *Node) pingSilent() {
	for _, m := range n.members {
		if m.silent && !m.left {
			n.send(m.peer, message{Ping: true})
		}
	}
}

// maxLost bounds the addresses that are dialled in the hope that a partition has healed.
const maxLost = 1024

// delegate takes memberlist's callbacks, most of which run under its lock.
type delegate struct{ n *Node }

func (d delegate) NotifyJoin(node *memberlist.Node) {
	n := d.n
	m := &member{peer: peer{node.Name, node.Address()}, hash: hashOf(node.Name)}
	m.meta, _ = n.meta.admit(node) // NotifyAlive has admitted it
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, old := range n.members {
		// One of the two is an earlier start, and only the other will answer a ping.
		if old.Address == m.Address && old.peer != n.self {
			old.silent = true
		}
	}
	m.left = m.Address == n.self.Address && m.peer != n.self
	if m.peer != n.self && m.serves() {
		n.log.note(zerolog.InfoLevel, "a member joined", "member", m.Name, "address", m.Address, "workers", m.Workers)
		n.welcome(m.peer)
	}
	n.members[m.Name] = m
	delete(n.lost, m.Address)
	n.pokeSessions()
}

func (d delegate) NotifyLeave(node *memberlist.Node) {
	n := d.n
	n.mu.Lock()
	defer n.mu.Unlock()
	m := n.members[node.Name]
	delete(n.members, node.Name)
	if m == nil || m.Guest || m.peer == n.self {
		return
	}
	n.log.note(zerolog.InfoLevel, "a member is gone", "member", m.Name, "address", m.Address)
	if !m.left && len(n.lost) < maxLost {
		n.lost[m.Address] = time.Now()
	}
	n.pokeSessions()
}

func (delegate) NotifyUpdate(*memberlist.Node) {} // meta never changes

func (d delegate) NotifyAlive(node *memberlist.Node) error {
	_, err := d.n.meta.admit(node)
	return err
}

func (d delegate) NotifyMerge(nodes []*memberlist.Node) error {
	for _, node := range nodes {
		if err := d.NotifyAlive(node); err != nil {
			d.n.log.noteSome(zerolog.InfoLevel, "refused a node", "error", err)
			return err
		}
	}
	return nil
}

func (d delegate) NodeMeta(int) []byte { return encode(d.n.meta) }

func (d delegate) NotifyMsg(envelope []byte) { d.n.receive(envelope) }

func (delegate) GetBroadcasts(int, int) [][]byte { return nil }

// LocalState holds only the time: memberlist's exchange of state can be replayed, so no job travels in it.
func (delegate) LocalState(bool) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(time.Now().Unix()))
}

func (d delegate) MergeRemoteState(state []byte, _ bool) {
	if len(state) == 8 {
		d.n.skew.Store(int64(time.Since(time.Unix(int64(binary.BigEndian.Uint64(state)), 0)).Abs()))
	}
}
