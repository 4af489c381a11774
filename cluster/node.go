package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"
	"github.com/rs/zerolog"

	"github.com/settle-engine/settle/pipeline"
)

// A Builder makes a job's runner from its [Job.Spec], on a node that the job has travelled to.
type Builder func(spec []byte) (pipeline.Runner, error)

// Options configure a node. Addresses have the form HOST:PORT.
type Options struct {
	// Listen defaults to a free port on loopback. A guest of a cluster on other machines defaults to the interface
	// that leads there, since they must be able to answer it.
	Listen string
	// Advertise is the address at which the others reach this node, if that is not Listen.
	Advertise string
	// Join lists members of the cluster. A name stands for all its addresses, and any one that answers is enough.
	Join []string
	// Patient lets the node start when nobody at Join answers yet. It goes on trying.
	Patient bool
	// KeyFile defaults to settle/key in the user's configuration folder, which is made on first use.
	KeyFile string

	// Workers is the number of goroutines that compute. With 0 the node only submits, watches and leads.
	Workers int
	// A Guest knows and works on only the jobs that it watches, and leaves the leading to the others.
	Guest bool

	// Build makes the jobs that others submit.
	Build Builder
	// Program names the code behind Build. Only nodes of one Program form a cluster.
	Program string

	// Log gets changes of members and jobs. The zero Logger writes nothing.
	Log zerolog.Logger

	listen listener
	engine int
}

// A Node is a member of a cluster. It is safe for concurrent use.
type Node struct {
	options Options
	key     key
	self    peer
	meta    meta
	log     *journal
	guard   *guard
	list    *memberlist.Memberlist
	post    *post
	pool    *pool
	skew    atomic.Int64 // from the clock of the member last joined

	ready   chan struct{} // closed once list is set
	ctx     context.Context
	cancel  context.CancelFunc
	tasks   sync.WaitGroup
	closing sync.Once

	// memberlist's callbacks take mu under its own lock: never call memberlist, or anything slow, while holding it.
	mu       sync.Mutex
	members  map[string]*member
	lost     map[string]time.Time // addresses of members that vanished
	meetings map[string]time.Time // when an address may next be dialled
	jobs     map[string]*job
	queries  map[chan []JobInfo]struct{}
}

// Start starts a node and joins the cluster. ctx covers only that.
//
// With every processor busy, Go reads the network only each 10 ms. So Start raises GOMAXPROCS to one more than Workers.
func Start(ctx context.Context, options Options) (*Node, error) {
	if options.Workers < 0 || options.Workers > pipeline.MaxWorkers {
		return nil, fmt.Errorf("the number of workers must lie between 0 and %d, not %d", pipeline.MaxWorkers, options.Workers)
	}
	for _, address := range options.Join {
		if err := CheckAddress(address); err != nil {
			return nil, err
		}
	}
	k, err := loadKey(options.KeyFile)
	if err != nil {
		return nil, err
	}
	if options.listen == nil {
		options.listen = listenOnSockets
	}
	if runtime.GOMAXPROCS(0) <= options.Workers {
		runtime.GOMAXPROCS(options.Workers + 1)
	}
	return enter(ctx, options, k)
}

// launch starts a node that knows no other.
func launch(options Options, k key, at, advertised netip.AddrPort) (*Node, error) {
	host, _ := os.Hostname() // only a label
	host, _, _ = strings.Cut(host, ".")
	n := &Node{
		options: options, key: k, log: newJournal(options.Log), ready: make(chan struct{}),
		meta: meta{
			Protocol: protocol, Engine: cmp.Or(options.engine, pipeline.EngineVersion), Program: abridge(options.Program),
			Workers: options.Workers, Guest: options.Guest,
		},
		members: map[string]*member{}, lost: map[string]time.Time{}, meetings: map[string]time.Time{},
		jobs: map[string]*job{}, queries: map[chan []JobInfo]struct{}{},
	}
	logger := log.New(n.log, "", 0)
	transport, port, err := options.listen(at, logger)
	if err != nil {
		n.log.close()
		return nil, err
	}
	advertised = netip.AddrPortFrom(advertised.Addr(), cmp.Or(advertised.Port(), port))
	// memberlist turns a known name away from a new address for about a minute, so no start reuses a name.
	n.self = peer{fmt.Sprintf("%.64s-%s", host, strings.ToLower(rand.Text()[:8])), advertised.String()}
	n.guard = newGuard(transport, advertised)
	n.post = &post{self: n.self, deliver: n.deliver, failed: n.markSilent, queues: map[peer][][]byte{}, senders: map[string]*sender{}}
	n.pool = newPool()
	n.ctx, n.cancel = context.WithCancel(context.Background())

	if n.list, err = memberlist.Create(n.memberlistConfig(logger)); err != nil {
		n.cancel()
		n.log.close()
		return nil, err
	}
	close(n.ready)
	for range options.Workers {
		n.tasks.Go(n.pool.work)
	}
	n.tasks.Go(n.keepHouse)
	n.tasks.Go(n.keepJoining)
	return n, nil
}

func (n *Node) memberlistConfig(logger *log.Logger) *memberlist.Config {
	c := memberlist.DefaultLANConfig() // the preset for one machine lets gossip miss members
	c.Name, c.Transport, c.SecretKey, c.Logger = n.self.Name, n.guard, n.key.secret[:], logger
	c.EnableCompression = false // it slows messages severalfold, and floats do not shrink
	d := delegate{n}
	c.Delegate, c.Events, c.Alive, c.Merge = d, d, d, d
	return c
}

func (n *Node) deliver(to peer, envelope []byte) error {
	<-n.ready
	address, err := netip.ParseAddrPort(to.Address)
	if err != nil {
		return err
	}
	return n.list.SendReliable(&memberlist.Node{Name: to.Name, Addr: address.Addr().AsSlice(), Port: address.Port()}, envelope)
}

func (n *Node) send(to peer, m message) { n.post.send(to, encode(m)) }

func (n *Node) receive(envelope []byte) {
	from, body, err := n.post.open(envelope)
	var m message
	if body != nil {
		m, err = decodeMessage(body)
	}
	if err != nil {
		n.log.noteSome(zerolog.WarnLevel, "dropped a message", "error", err)
	}
	if err != nil || body == nil {
		return
	}
	if m.Query {
		n.send(from, message{Listing: &listing{n.knownJobs()}})
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.heardFrom(from, m.Bye)
	switch {
	case m.Ping:
		n.send(from, message{})
	case m.Listing != nil:
		n.takeListing(m.Listing.Jobs)
	default:
		n.takeJobMessage(from, m)
	}
}

// keepHouse repairs what lost messages left undone, and drops what has expired.
func (n *Node) keepHouse() {
	for sleep(n.ctx, time.Second) {
		n.post.forget()
		n.mu.Lock()
		n.pingSilent()
		n.expireJobs()
		if m := n.anyMember(); m != nil {
			n.sendDigest(m.peer)
		}
		n.mu.Unlock()
	}
}

// Close hands over what the node has computed, and leaves. It takes milliseconds, or about a second if a member has
// stopped answering.
func (n *Node) Close() {
	n.closing.Do(func() {
		n.stopWork()
		n.sayGoodbye()
		n.stopNetwork()
	})
}

func (n *Node) stopWork() {
	n.mu.Lock()
	n.cancel() // under the lock, so that no session starts after it
	n.mu.Unlock()
	n.pool.close()
	within(250*time.Millisecond, n.tasks.Wait) // a worker may be in a slow batch
}

func (n *Node) stopNetwork() {
	_ = n.list.Shutdown() // only ever nil
	n.log.close()
}

// within calls f, and waits for it no longer than patience.
func within(patience time.Duration, f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	select {
	case <-done:
	case <-time.After(patience):
	}
}

// sleep reports whether ctx lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
