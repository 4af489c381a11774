package cluster

import (
	"errors"
	"fmt"
	"log"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"
)

// A listener opens a transport, and gives the port that it got. Tests put a simulated network here.
type listener func(at netip.AddrPort, logger *log.Logger) (memberlist.Transport, uint16, error)

func listenOnSockets(at netip.AddrPort, logger *log.Logger) (memberlist.Transport, uint16, error) {
	config := &memberlist.NetTransportConfig{BindAddrs: []string{at.Addr().String()}, BindPort: int(at.Port()), Logger: logger}
	for tries := 1; ; tries++ {
		sockets, err := memberlist.NewNetTransport(config)
		if err == nil {
			return sockets, uint16(sockets.GetAutoBindPort()), nil
		}
		// A free TCP port may be taken for UDP.
		if at.Port() != 0 || tries == 10 {
			return nil, 0, fmt.Errorf("cannot listen on %v: %s", at, lastClause(err))
		}
	}
}

// lastClause is the cause at the end of one of memberlist's errors, which are only text.
func lastClause(err error) string {
	text := strings.TrimSpace(err.Error())
	return strings.TrimSpace(text[strings.LastIndex(text, ": ")+1:])
}

// How memberlist frames encrypted traffic: a packet starts with the version of the encryption, and a stream with a
// type, four bytes of length and that version. The version is not authenticated, and version 0 can panic its reader.
const (
	encryptedStream   = 10
	encryptionVersion = 1
	streamVersionAt   = 5
)

var (
	errForeign  = errors.New("it is not a settle node")
	errOverload = errors.New("too many bytes are waiting to be read")
)

// A guard stands between memberlist and the network. It refuses what memberlist would mishandle, bounds what strangers
// can make it hold, gives every connection a deadline, and counts the traffic.
type guard struct {
	memberlist.Transport
	advertised netip.AddrPort
	packets    chan *memberlist.Packet
	streams    chan net.Conn

	closing, closed chan struct{}
	pumps           sync.WaitGroup

	sent, received, inbound, unread atomic.Int64

	mu   sync.Mutex
	open map[*guardedConn]struct{}
}

func newGuard(inner memberlist.Transport, advertised netip.AddrPort) *guard {
	g := &guard{
		Transport: inner, advertised: advertised, open: map[*guardedConn]struct{}{},
		packets: make(chan *memberlist.Packet), streams: make(chan net.Conn),
		closing: make(chan struct{}), closed: make(chan struct{}),
	}
	g.pumps.Go(func() { pump(inner.PacketCh(), g.closed, g.admitPacket) })
	g.pumps.Go(func() { pump(inner.StreamCh(), g.closed, g.admitStream) })
	return g
}

func pump[T any](from <-chan T, until <-chan struct{}, admit func(T)) {
	for {
		select {
		case each := <-from:
			admit(each)
		case <-until:
			return
		}
	}
}

func (g *guard) admitPacket(p *memberlist.Packet) {
	g.received.Add(int64(len(p.Buf)))
	if len(p.Buf) == 0 || p.Buf[0] != encryptionVersion {
		return
	}
	select {
	case g.packets <- p:
	case <-g.closing:
	}
}

func (g *guard) admitStream(conn net.Conn) {
	if g.inbound.Load() >= maxConnections {
		conn.Close()
		return
	}
	guarded := g.track(conn, true)
	select {
	case g.streams <- guarded:
	case <-g.closing:
		guarded.Close()
	}
}

func (g *guard) track(conn net.Conn, inbound bool) *guardedConn {
	guarded := &guardedConn{Conn: conn, guard: g, inbound: inbound}
	if inbound {
		g.inbound.Add(1)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open[guarded] = struct{}{}
	return guarded
}

func (g *guard) PacketCh() <-chan *memberlist.Packet { return g.packets }

func (g *guard) StreamCh() <-chan net.Conn { return g.streams }

func (g *guard) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return g.advertised.Addr().AsSlice(), int(g.advertised.Port()), nil
}

func (g *guard) WriteTo(packet []byte, address string) (time.Time, error) {
	g.sent.Add(int64(len(packet)))
	return g.Transport.WriteTo(packet, address)
}

func (g *guard) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	conn, err := g.Transport.DialTimeout(address, timeout)
	if err != nil {
		return nil, err
	}
	// memberlist sets no deadline for writing, so a frozen peer would hold the sender for ever.
	_ = conn.SetDeadline(time.Now().Add(timeout)) // fails only on a closed connection, as the write then does
	return g.track(conn, false), nil
}

func (g *guard) Shutdown() error {
	close(g.closing)
	err := g.Transport.Shutdown() // waits for its listeners, which the pumps must go on draining
	close(g.closed)
	g.pumps.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	for conn := range g.open {
		conn.Conn.Close()
	}
	return err
}

type guardedConn struct {
	net.Conn
	guard   *guard
	inbound bool
	read    atomic.Int64
}

func (c *guardedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	before := int(c.read.Add(int64(n))) - n
	c.guard.received.Add(int64(n))
	// Small messages still pass while large ones are refused.
	if c.inbound && c.guard.unread.Add(int64(n)) > maxUnreadBytes && before > 64<<10 {
		return 0, errOverload
	}
	differs := func(at int, want byte) bool { return before <= at && at < before+n && p[at-before] != want }
	if differs(0, encryptedStream) || differs(streamVersionAt, encryptionVersion) {
		c.Conn.Close()
		return 0, errForeign
	}
	return n, err
}

func (c *guardedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.guard.sent.Add(int64(n))
	return n, err
}

func (c *guardedConn) Close() error {
	g := c.guard
	g.mu.Lock()
	if _, open := g.open[c]; open && c.inbound {
		g.inbound.Add(-1)
		g.unread.Add(-c.read.Load())
	}
	delete(g.open, c)
	g.mu.Unlock()
	return c.Conn.Close()
}
