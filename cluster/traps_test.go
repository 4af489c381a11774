package cluster

// Each test here is for a default or a failing of memberlist or msgpack that a node must make up for.

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/memberlist"
	"github.com/rs/zerolog"
)

// record keeps what is sent to an address, until the function is called.
func (w *world) record(address string, streams bool) func() [][]byte {
	var recorded [][]byte
	w.set(func() {
		w.tap = func(to string, data []byte, stream bool) {
			if (to == address || address == "") && stream == streams {
				recorded = append(recorded, bytes.Clone(data))
			}
		}
	})
	return func() [][]byte {
		w.set(func() { w.tap = nil })
		if len(recorded) == 0 {
			w.t.Fatal("nothing was sent")
		}
		return recorded
	}
}

func TestTrafficIsEncrypted(t *testing.T) {
	for _, streams := range []bool{false, true} {
		simulate(t, 1, func(t *testing.T, w *world) {
			recording := w.record("", streams)
			m := w.startAll(2)[1]
			m.run(toy{Cost: time.Millisecond, Padding: "confidential"}, taking(1, 5000))
			for _, data := range recording() {
				if bytes.Contains(data, []byte("confidential")) || bytes.Contains(data, []byte(m.self.Name)) {
					t.Fatalf("in the clear: %q", data)
				}
			}
		})
	}
}

// Given version 0, memberlist strips padding that is not there, and panics.
func TestEncryptionVersionZeroIsRefused(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		packets := w.record(addressOf(0), false)
		machines := w.startAll(2)
		time.Sleep(20 * time.Second)
		for _, packet := range packets() {
			packet[0] = 0
			machines[0].port.takePacket(packet, addressOf(1))
		}
		streams := w.record(addressOf(0), true)
		machines[1].post.send(machines[0].self, bytes.Repeat([]byte{0xff}, 20))
		time.Sleep(time.Second)
		for _, stream := range streams() {
			stream[streamVersionAt] = 0
			machines[0].port.replay(stream)
		}
		wantLocalBits(t, machines[0].run(steady, taking(1, 100)), steady, taking(1, 100))
	})
}

func TestReplayedTrafficIsIgnored(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		node, user := w.start(0), w.start(9, guest)
		recording := w.record(addressOf(0), true)
		must(user.Submit(t.Context(), user.job(steady), endless))
		streams := recording()
		user.Close()
		replay := func(when string) {
			node.mu.Lock()
			for _, j := range node.jobs { // as when the job's tombstone has gone
				node.end(j, cancelled, ending{})
			}
			clear(node.jobs)
			node.mu.Unlock()
			for _, stream := range streams {
				node.port.replay(stream)
			}
			if time.Sleep(time.Second); len(node.knownJobs()) > 0 {
				t.Errorf("a recording started the job again %s", when)
			}
		}
		replay("at once")
		time.Sleep(3 * maxSkew)
		replay("after its sender was forgotten")
	})
}

func TestEnvelopes(t *testing.T) {
	self, from := peer{"self", "127.0.0.1:1"}, peer{"from", "127.0.0.1:2"}
	p := &post{self: self, senders: map[string]*sender{}}
	opens := func(to string, number uint64, part, parts int) string {
		e := envelope{From: from, To: to, Number: number, Sent: time.Now().Unix(), Part: part, Parts: parts, Body: []byte{'a' + byte(part)}}
		_, body, _ := p.open(encode(e))
		return string(body)
	}
	if opens("an earlier start", 1, 0, 1) != "" {
		t.Error("opened another node's mail")
	}
	if got := opens("self", 3, 2, 3) + opens("self", 1, 0, 3) + opens("self", 1, 0, 3) + opens("self", 2, 1, 3); got != "abc" {
		t.Errorf("parts out of order, one of them twice, gave %q", got)
	}
	for number := range uint64(2 * replayWindow) {
		opens("self", 10+number, 0, 1)
	}
	if opens("self", 10, 0, 1) != "" || opens("self", 1000, 0, maxMessageBytes/partBytes+1) != "" || opens("self", 1000, 0, 1) != "a" {
		t.Error("an old replay and a message too large must be refused, and a new message taken")
	}
}

// memberlist drops a message over 20 MiB, and tells its sender nothing.
func TestMessageBeyondMemberlistsLimit(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		node, user := w.start(0, func(o *Options) { o.Workers = 0 }), w.start(9, guest)
		job := user.job(steady)
		job.Spec = append(job.Spec, bytes.Repeat([]byte{' '}, 21<<20)...)
		if id := must(user.Submit(t.Context(), job, endless)).ID; node.status(id) != "running" {
			t.Errorf("the job is %s", node.status(id))
		}
	})
}

func TestFrozenPeerHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newNetwork(1)
		inner, _, _ := w.listen(netip.MustParseAddrPort(addressOf(0)), nil)
		_, _, _ = w.listen(netip.MustParseAddrPort(addressOf(1)), nil) // which never reads
		g := newGuard(inner, netip.AddrPort{})
		defer func() { _ = g.Shutdown() }()
		var failures atomic.Int64
		p := &post{queues: map[peer][][]byte{}, failed: func(peer) { failures.Add(1) }, deliver: func(to peer, data []byte) error {
			_, err := must(g.DialTimeout(to.Address, time.Second)).Write(data)
			return err
		}}
		frozen := peer{"frozen", addressOf(1)}
		for range 3 * maxQueued {
			p.send(frozen, []byte("x"))
		}
		synctest.Wait()
		p.mu.Lock()
		queued := len(p.queues[frozen])
		p.mu.Unlock()
		if p.flush(time.Minute); queued > maxQueued || failures.Load() != 1 {
			t.Errorf("%d messages were queued, and the peer failed %d times", queued, failures.Load())
		}
	})
}

func TestStrangersConnectionsAreBounded(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		m := w.start(0)
		for range maxConnections + 100 {
			_, far := net.Pipe()
			m.port.takeStream(far)
		}
		if synctest.Wait(); m.guard.inbound.Load() != maxConnections {
			t.Errorf("%d connections are open, want %d", m.guard.inbound.Load(), maxConnections)
		}
		time.Sleep(11 * time.Second)

		m.guard.unread.Add(maxUnreadBytes) // as if other connections held that much
		near, far := net.Pipe()
		m.port.takeStream(far)
		go func() { _, _ = io.Copy(io.Discard, near) }()
		if n, err := near.Write(append([]byte{encryptedStream, 1, 0, 0, 0, encryptionVersion}, make([]byte, 8<<20)...)); err == nil || n > 1<<20 {
			t.Errorf("the node read %d bytes more, and then: %v", n, err)
		}
		w.start(1) // small messages still pass
	})
}

func TestLongPartitionHeals(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		machines := w.startAll(5)
		machines[0].kill(false) // so no seed can bring the sides together
		machines = machines[1:]
		w.set(func() { w.side[addressOf(1)], w.side[addressOf(2)] = 1, 1 })
		time.Sleep(2 * time.Minute)
		if got := len(machines[0].Members()); got != 2 {
			t.Fatalf("one side has %d members", got)
		}
		id := must(machines[0].Submit(t.Context(), machines[0].job(toy{Cost: time.Second}), endless)).ID
		w.set(func() { clear(w.side) })
		healed := time.Now()
		w.awaitUnity(machines)
		eventually(t, 5*time.Second, "the job on the other side", func() bool { return machines[3].status(id) == "running" })
		if took := time.Since(healed); took > time.Minute {
			t.Errorf("healing took %v", took)
		}
	})
}

func TestRestartedNodeIsAdmittedAtOnce(t *testing.T) {
	for _, number := range []int{1, 2} { // its old address, and a new one
		simulate(t, 1, func(t *testing.T, w *world) {
			machines := w.startAll(2)
			machines[1].kill(false)
			again := w.start(number)
			if got := machines[0].run(steady, taking(1, 1000)); got.Nodes != 2 || again.self.Name == machines[1].self.Name {
				t.Errorf("%d nodes worked, after %s came back as %s", got.Nodes, machines[1].self.Name, again.self.Name)
			}
		})
	}
}

func TestLeavingIsPrompt(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		machines, began := w.startAll(3), time.Now()
		machines[2].Close()
		machines[2].Close() // memberlist panics at a second leave
		if synctest.Wait(); time.Since(began) > 100*time.Millisecond || len(machines[0].Members()) != 2 {
			t.Errorf("after %v there are the members %v", time.Since(began), machines[0].Members())
		}
	})
}

func TestJoiningNamesTheCause(t *testing.T) {
	otherKey := keyFile(t, "another key, of a good length")
	simulate(t, 1, func(t *testing.T, w *world) {
		first := w.start(0)
		w.set(func() { w.side[addressOf(7)] = 1 })
		for want, change := range map[string]func(*Options){
			"wrong key; " + otherKey:              func(o *Options) { o.KeyFile, o.Patient = otherKey, true },
			"and this is version 99":              func(o *Options) { o.engine, o.Patient = 99, true },
			`runs the program "", and this is "x`: func(o *Options) { o.Program = strings.Repeat("x", 1000) }, // past memberlist's 512
			"does not answer: connection refused": func(o *Options) { o.Join = []string{addressOf(6), addressOf(1)} },
			"does not answer within 3s":           func(o *Options) { o.Join = []string{addressOf(7)} },
			"is not an address":                   func(o *Options) { o.Join = []string{"a:b"} },
		} {
			began := time.Now()
			if _, err := w.try(1, change); err == nil || !strings.Contains(err.Error(), want) || time.Since(began) > 4*time.Second {
				t.Errorf("after %v got %v, want %q", time.Since(began), err, want)
			}
		}
		if got := first.Members(); len(got) != 1 {
			t.Errorf("the members are %v", got)
		}

		began := time.Now()
		if w.start(1, func(o *Options) { o.Join = []string{addressOf(7), addressOf(0)} }); time.Since(began) > time.Second {
			t.Error("a silent seed held up one that answers")
		}
	})
}

type lineCounter struct {
	lines   atomic.Int64
	stalled chan struct{}
}

func (c *lineCounter) Write(p []byte) (int, error) {
	c.lines.Add(1)
	<-c.stalled
	return len(p), nil
}

func TestLogNeitherFloodsNorBlocks(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		out := &lineCounter{stalled: make(chan struct{})}
		m := w.startAll(3, func(o *Options) { o.Log = zerolog.New(out) })[0]
		for range 1000 {
			m.port.takePacket(append([]byte{encryptionVersion}, make([]byte, 100)...), addressOf(7))
		}
		wantLocalBits(t, m.run(steady, taking(1, 1000)), steady, taking(1, 1000))
		close(out.stalled)
		if synctest.Wait(); out.lines.Load() < 5 || out.lines.Load() > 50 {
			t.Errorf("logged %d lines", out.lines.Load())
		}
	})
}

func TestMemberlistSettings(t *testing.T) {
	simulate(t, 1, func(t *testing.T, w *world) {
		c := w.start(0).memberlistConfig(nil)
		if c.EnableCompression || !c.GossipVerifyIncoming || !c.GossipVerifyOutgoing || len(c.SecretKey) != 32 || c.TCPTimeout < 10*time.Second {
			t.Errorf("got %+v", c)
		}
	})
}

func startReal(t *testing.T, options Options) *Node {
	options.KeyFile = keyFile(t, testKey)
	n, err := Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	return n
}

func TestOneProcessorIsSpare(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if startReal(t, Options{Workers: 2}); runtime.GOMAXPROCS(0) != 3 {
		t.Errorf("GOMAXPROCS is %d with 2 workers", runtime.GOMAXPROCS(0))
	}
}

// memberlist would take each of these for every interface.
func TestLocalhostMeansLoopback(t *testing.T) {
	for _, listen := range []string{"", ":0", "localhost:0", "LocalHost.:0"} {
		var bound netip.AddrPort
		n := startReal(t, Options{Listen: listen, listen: func(at netip.AddrPort, logger *log.Logger) (memberlist.Transport, uint16, error) {
			bound = at
			return listenOnSockets(at, logger)
		}})
		if address := netip.MustParseAddrPort(n.self.Address); !bound.Addr().IsLoopback() || !address.Addr().IsLoopback() || address.Port() == 0 {
			t.Errorf("%q listens on %v and advertises %v", listen, bound, address)
		}
	}
}

func TestAdvertisedAddress(t *testing.T) {
	for _, listen := range []string{"0.0.0.0:1234", "[::]:1234"} {
		_, advertised, err := chooseAddresses(t.Context(), Options{Listen: listen}, nil)
		if err != nil || advertised.Addr().IsUnspecified() || advertised.Port() != 1234 {
			t.Errorf("%s advertises %v, %v", listen, advertised, err)
		}
	}
}

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"localhost": "127.0.0.1:7946", ":5": "127.0.0.1:5", "127.0.0.2": "127.0.0.2:7946", "::1": "[::1]:7946", "[::1]": "[::1]:7946", "[::1]:5": "[::1]:5",
		"": "", "7946": "", "host:": "", "host:70000": "", "http://host:1": "", "a:1,b:2": "", "[fe80::1%eth0]:5": "",
	} {
		if want == "" && CheckAddress(text) == nil {
			t.Errorf("%q passes for an address", text)
		} else if want != "" && must(resolve(t.Context(), text))[0].String() != want {
			t.Errorf("%q is not %s", text, want)
		}
	}
}

func TestRealSocketsNameTheCause(t *testing.T) {
	other := must(net.Listen("tcp", "127.0.0.1:0"))
	var served sync.WaitGroup
	served.Go(func() {
		for conn, err := other.Accept(); err == nil; conn, err = other.Accept() {
			_, _ = conn.Write([]byte("HTTP/1.1 400 Bad Request\r\n\r\n"))
			_, _ = io.Copy(io.Discard, conn)
			conn.Close()
		}
	})
	defer served.Wait()
	defer other.Close()
	for want, options := range map[string]Options{
		"cannot listen on 127.0.0.1": {Listen: other.Addr().String()},
		"it is not a settle node":    {Join: []string{other.Addr().String()}},
	} {
		options.KeyFile = keyFile(t, testKey)
		if _, err := Start(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(cancelled, Options{KeyFile: keyFile(t, testKey)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v from a cancelled start", err)
	}
}

// The decoder takes lengths and depth on trust.
func TestHostileMessagesAreRefusedCheaply(t *testing.T) {
	field := []byte("\x81\xa6Digest")
	for _, body := range [][]byte{
		slices.Concat(field, []byte("\x81\xa5Heads\xdd\x7f\xff\xff\xff")),
		slices.Concat(field, bytes.Repeat([]byte{0x91}, 1<<20)),
		append(encode(message{Ping: true}), 0),
		encode(message{Ask: &ask{Workers: -1}}),
		encode(message{Record: &record{Head: head{ID: "not the hash", Round: 1}}}),
		encode(message{Record: &record{Head: head{ID: terms{}.id(), Round: 1}, Spec: []byte("another spec")}}),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := decodeMessage(body)
		if runtime.ReadMemStats(&after); err == nil || after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%.30q gave %v, and took %d bytes", body, err, after.TotalAlloc-before.TotalAlloc)
		}
	}
}
