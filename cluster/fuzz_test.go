package cluster

import (
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/settle-engine/settle/pipeline"
)

// FuzzMessage sends a node that is running a job anything that a member could.
func FuzzMessage(f *testing.F) {
	y, cfg := toy{Cost: time.Second}, taking(1, 100)
	job := (&machine{}).job(y)
	h, other := head{ID: job.ID(cfg), Round: 1}, termsOf(job, endless)
	for _, m := range []message{
		{Digest: &digest{Heads: []head{h, {ID: "x", Round: 2, Holders: []string{"a"}}}, Whole: true}},
		{Record: &record{Head: head{ID: other.id(), Round: 1}, Terms: other, Spec: job.Spec, Prefix: []byte{0x80}}},
		{Record: &record{Head: head{ID: h.ID, Round: 1, Outcome: settled}, Terms: termsOf(job, cfg), Ending: &ending{Ledger: []byte{0x80}}}},
		{Ask: &ask{Head: h, Workers: 2, Rate: 1e9, Held: []pipeline.Range{{Start: 32, Count: 16}}, Ledgers: [][]byte{{0xc0}}}},
		{Grant: &grant{ID: h.ID, Ranges: []pipeline.Range{{Start: 3, Count: 5}}, Leader: &peer{"x", addressOf(5)}}},
		{Nudge: &h}, {Cancel: &h}, {Withdraw: &h}, {Ping: true}, {Bye: true}, {Query: true},
		{Listing: &listing{[]JobInfo{{ID: "x", Snapshot: pipeline.Snapshot{Estimates: make([]pipeline.Reading, 1)}}}}},
	} {
		f.Add(encode(m))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		simulate(t, 1, func(t *testing.T, w *world) {
			m := w.start(0)
			must(m.Submit(t.Context(), m.job(y), cfg))
			m.receive(encode(envelope{From: peer{"stranger", addressOf(5)}, To: m.self.Name, Sent: time.Now().Unix(), Parts: 1, Body: body}))
			synctest.Wait()
			wantLocalBits(t, m.run(toy{}, taking(2, 30)), toy{}, taking(2, 30))
		})
	})
}

func FuzzEnvelope(f *testing.F) {
	for part := range 2 {
		f.Add(encode(envelope{From: peer{"a", addressOf(1)}, To: "self", Number: 7, Sent: time.Now().Unix(), Part: part, Parts: 1 + part, Body: []byte{1}}))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		p := &post{self: peer{Name: "self"}, senders: map[string]*sender{}}
		_, _, _ = p.open(raw)
		if _, body, _ := p.open(raw); body != nil {
			t.Error("an envelope was accepted twice")
		}
	})
}

func FuzzMeta(f *testing.F) {
	ours := meta{Protocol: protocol, Engine: 3, Program: "p"}
	f.Add(encode(ours))
	f.Fuzz(func(t *testing.T, raw []byte) {
		theirs, err := ours.admit(&memberlist.Node{Addr: net.IPv4(127, 0, 0, 1), Meta: raw})
		if err == nil && (theirs.Engine != ours.Engine || theirs.Program != ours.Program) {
			t.Errorf("admitted %+v", theirs)
		}
	})
}

// FuzzStranger sends a node what anyone can, with no key.
func FuzzStranger(f *testing.F) {
	f.Add([]byte{encryptedStream, 0, 0, 0, 1, encryptionVersion})
	f.Add(append([]byte{encryptionVersion}, make([]byte, 40)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		simulate(t, 1, func(t *testing.T, w *world) {
			m := w.start(0)
			m.port.takePacket(data, addressOf(5))
			m.port.replay(data)
			if synctest.Wait(); len(m.Members()) != 1 || len(m.knownJobs()) > 0 {
				t.Error("a stranger changed the node")
			}
		})
	})
}

func FuzzAddress(f *testing.F) {
	for _, text := range []string{"host:1", "[::1]:2", "::1", ":3", "[host]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if host, _, err := splitAddress(text); err == nil && len(host) > len(text) {
			t.Errorf("%q has the host %q", text, host)
		}
	})
}

func FuzzRegistry(f *testing.F) {
	var registry Registry
	f.Add(must(Register(&registry, "dice", dice).Job(diceParams{Sides: 6})).Spec)
	f.Fuzz(func(t *testing.T, spec []byte) {
		if runner, err := registry.build(spec); (runner == nil) == (err == nil) {
			t.Errorf("got %v and %v", runner, err)
		}
	})
}
