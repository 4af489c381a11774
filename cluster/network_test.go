package cluster

import (
	"bytes"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// A network is an in-memory one for real memberlist, with faults. Its time is that of the synctest bubble.
type network struct {
	mu    sync.Mutex
	rand  *rand.Rand
	ports map[string]*port
	side  map[string]int // addresses on different sides cannot talk
	// Loss is the chance that a packet or stream is lost, and mischief that it is repeated or held back.
	loss, mischief float64
	tap            func(to string, data []byte, stream bool)
}

const latency = 200 * time.Microsecond

func newNetwork(seed uint64) *network {
	return &network{rand: rand.New(rand.NewPCG(seed, 1)), ports: map[string]*port{}, side: map[string]int{}}
}

func (w *network) set(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

type port struct {
	w       *network
	address string
	packets chan *memberlist.Packet
	streams chan net.Conn
	// Guarded by the network's lock.
	thawed    time.Time
	closed    bool
	unplugged bool // gone without a trace, unlike a process that died
}

func (w *network) listen(at netip.AddrPort, _ *log.Logger) (memberlist.Transport, uint16, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := &port{w: w, address: at.String(), packets: make(chan *memberlist.Packet, 1024), streams: make(chan net.Conn, 1024)}
	w.ports[p.address] = p
	return p, at.Port(), nil
}

// thaw waits while the port's process is frozen.
func (p *port) thaw() {
	p.w.mu.Lock()
	until := p.thawed
	p.w.mu.Unlock()
	time.Sleep(time.Until(until))
}

// route gives the delays after which copies of something arrive, which is once and at once unless there is a fault.
func (p *port) route(address string) (to *port, delays []time.Duration, err error) {
	w := p.w
	w.mu.Lock()
	defer w.mu.Unlock()
	to = w.ports[address]
	switch {
	case p.closed:
		return nil, nil, net.ErrClosed
	case w.side[p.address] != w.side[address] || to != nil && to.unplugged:
		return nil, nil, nil
	case to == nil || to.closed:
		return nil, nil, errors.New("connection refused")
	case w.rand.Float64() < w.loss:
		return to, nil, nil
	case w.rand.Float64() < w.mischief:
		for range 1 + w.rand.IntN(2) {
			delays = append(delays, max(time.Until(to.thawed), 0)+time.Duration(w.rand.Float64()*float64(time.Second)))
		}
		return to, delays, nil
	}
	return to, []time.Duration{max(time.Until(to.thawed), 0)}, nil
}

func (p *port) WriteTo(packet []byte, address string) (time.Time, error) {
	p.thaw()
	to, delays, _ := p.route(address)
	packet = bytes.Clone(packet)
	p.w.overhear(address, packet, false)
	for _, delay := range delays {
		time.AfterFunc(latency+delay, func() { to.takePacket(packet, p.address) })
	}
	return time.Now(), nil
}

func (w *network) overhear(to string, data []byte, stream bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tap != nil {
		w.tap(to, data, stream)
	}
}

func (p *port) takePacket(packet []byte, from string) {
	select {
	case p.packets <- &memberlist.Packet{Buf: bytes.Clone(packet), From: net.UDPAddrFromAddrPort(netip.MustParseAddrPort(from)), Timestamp: time.Now()}:
	default:
	}
}

func (p *port) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	p.thaw()
	time.Sleep(latency)
	to, delays, err := p.route(address)
	if err != nil {
		return nil, err
	}
	if to == nil {
		time.Sleep(timeout)
		return nil, errors.New("i/o timeout")
	}
	near, far := pipe()
	if len(delays) == 1 && delays[0] == 0 {
		to.takeStream(far)
		return tapped{near, p.w, address}, nil
	}
	// What is written arrives late, twice or never, and no answer comes back.
	go func() {
		written, _ := io.ReadAll(far)
		for _, delay := range delays {
			time.AfterFunc(delay, func() { to.replay(written) })
		}
	}()
	return near, nil
}

type tapped struct {
	net.Conn
	w  *network
	to string
}

func (c tapped) Write(data []byte) (int, error) {
	c.w.overhear(c.to, data, true)
	return c.Conn.Write(data)
}

func (p *port) takeStream(conn net.Conn) {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	if p.closed || len(p.streams) == cap(p.streams) {
		conn.Close()
		return
	}
	p.streams <- conn
}

// replay opens a stream to the port, writes and closes.
func (p *port) replay(data []byte) {
	near, far := pipe()
	defer near.Close()
	p.takeStream(far)
	_ = near.SetDeadline(time.Now().Add(time.Second))
	_, _ = near.Write(data)
}

func (p *port) PacketCh() <-chan *memberlist.Packet { return p.packets }

func (p *port) StreamCh() <-chan net.Conn { return p.streams }

func (p *port) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return nil, 0, errors.New("the guard advertises")
}

func (p *port) Shutdown() error {
	p.w.set(func() { p.closed = true })
	return nil
}

// pipe is net.Pipe, whose deadlines' timers would outlive it.
func pipe() (near, far net.Conn) {
	near, far = net.Pipe()
	return pipeEnd{near, far}, pipeEnd{far, near}
}

type pipeEnd struct {
	net.Conn
	other net.Conn
}

func (e pipeEnd) Close() error {
	_, _ = e.SetDeadline(time.Time{}), e.other.SetDeadline(time.Time{})
	return e.Conn.Close()
}
