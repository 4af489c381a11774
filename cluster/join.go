package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

const (
	joinPatience = 3 * time.Second
	joinFanOut   = 4              // addresses dialled at once
	lostFor      = 24 * time.Hour // how long a vanished member's address is tried

	wrongKey = "no installed keys could decrypt" // memberlist's words
)

// A silenceError is a failure to join that time may cure.
type silenceError struct{ error }

func isSilence(err error) bool { return errors.As(err, new(silenceError)) }

// enter launches a node at the right address, and joins.
func enter(ctx context.Context, options Options, k key) (*Node, error) {
	patient, cancel := context.WithTimeout(ctx, joinPatience)
	defer cancel()
	seeds, unresolved := resolveAll(patient, options.Join)
	for known := seeds; ; {
		at, advertised, err := chooseAddresses(patient, options, known)
		if err != nil {
			return nil, err
		}
		n, err := launch(options, k, at, advertised)
		if err != nil {
			return nil, err
		}
		if err = unresolved; len(seeds) > 0 {
			err = n.joinAny(patient, seeds)
		}
		// Commands that start together are a few milliseconds apart.
		for tries := 0; tries < 10 && options.Patient && len(seeds) > 0 && isSilence(err) && sleep(patient, 5*time.Millisecond); tries++ {
			err = n.joinAny(patient, seeds)
		}
		if isSilence(err) && options.Patient {
			n.log.note(zerolog.WarnLevel, err.Error()+"; going on alone until it does")
			err = nil
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			n.Close()
			return nil, err
		}
		// A member on this machine may have brought in others that cannot reach loopback.
		if advertised.Addr().IsLoopback() {
			if remote, ok := firstRemote(n.addresses()); ok {
				n.Close()
				known = []netip.AddrPort{remote}
				continue
			}
		}
		return n, nil
	}
}

func resolveAll(ctx context.Context, addresses []string) (all []netip.AddrPort, err error) {
	for _, address := range addresses {
		resolved, failure := resolve(ctx, address)
		if failure != nil {
			err = silenceError{fmt.Errorf("%s does not answer: %w", address, failure)}
		}
		all = append(all, resolved...)
	}
	return all, err
}

// chooseAddresses gives where to listen, and what to tell the others. A port of 0 is whichever is free.
func chooseAddresses(ctx context.Context, o Options, others []netip.AddrPort) (at, advertised netip.AddrPort, err error) {
	resolved, err := resolve(ctx, cmp.Or(o.Listen, "localhost:0"))
	if err != nil {
		return at, at, fmt.Errorf("cannot listen on %s: %w", o.Listen, err)
	}
	at, advertised = resolved[0], resolved[0]
	if o.Advertise != "" {
		if resolved, err = resolve(ctx, o.Advertise); err != nil {
			return at, at, fmt.Errorf("cannot advertise %s: %w", o.Advertise, err)
		}
		advertised = resolved[0]
	}
	if advertised.Addr().IsUnspecified() {
		advertised = netip.AddrPortFrom(reachableAt(others), advertised.Port())
	}
	if !advertised.Addr().IsLoopback() {
		return at, advertised, nil
	}
	remote, ok := firstRemote(others)
	if !ok {
		return at, advertised, nil
	}
	route, err := routeTo(remote)
	switch {
	case err != nil:
		return at, at, fmt.Errorf("%v does not answer: %s", remote, lastClause(err))
	case o.Guest && o.Listen == "" && o.Advertise == "" && !route.IsLoopback():
		return netip.AddrPortFrom(route, 0), netip.AddrPortFrom(route, 0), nil
	}
	return at, at, fmt.Errorf("this node would be at %v, which %v cannot reach; listen on %v",
		advertised.Addr(), remote, netip.AddrPortFrom(route, cmp.Or(at.Port(), DefaultPort)))
}

func (n *Node) addresses() (all []netip.AddrPort) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, m := range n.members {
		if address, err := netip.ParseAddrPort(m.Address); err == nil && !m.Guest {
			all = append(all, address)
		}
	}
	return all
}

// joinAny dials in parallel, and returns at the first success. memberlist would try one address after another, and
// count this node's own as a success.
func (n *Node) joinAny(ctx context.Context, seeds []netip.AddrPort) error {
	seeds = slices.DeleteFunc(slices.Clone(seeds), func(seed netip.AddrPort) bool { return seed.String() == n.self.Address })
	rand.Shuffle(len(seeds), func(i, j int) { seeds[i], seeds[j] = seeds[j], seeds[i] })
	seeds = seeds[:min(len(seeds), 8*joinFanOut)]
	outcomes := make(chan error, len(seeds))
	for _, seed := range seeds {
		go func() { outcomes <- n.join(seed.String()) }()
	}
	var worst error
	for range seeds {
		var err error
		select {
		case err = <-outcomes:
		case <-ctx.Done():
			return cmp.Or(worst, error(silenceError{fmt.Errorf("%v does not answer within %v", seeds[0], joinPatience)}))
		}
		if err == nil {
			return nil
		}
		if worst == nil || !isSilence(err) {
			worst = err
		}
	}
	return worst
}

// join exchanges members with the node at an IP literal, and puts a failure into plain words.
func (n *Node) join(address string) error {
	_, err := n.list.Join([]string{address})
	if err == nil {
		if skew := time.Duration(n.skew.Load()); skew > maxSkew {
			return fmt.Errorf("cannot join %s: its clock is %v from this machine's, and the limit is %v", address, skew.Round(time.Minute), maxSkew)
		}
		return nil
	}
	switch text := err.Error(); {
	case strings.Contains(text, wrongKey) && n.key.made:
		return fmt.Errorf("cannot join %s: there was no key at %s; replace the one just made there with a copy of that node's key file", address, n.key.file)
	case strings.Contains(text, wrongKey):
		return fmt.Errorf("cannot join %s: wrong key; %s must be a copy of that node's key file", address, n.key.file)
	case strings.Contains(text, mismatch):
		_, cause, _ := strings.Cut(text, address+": ")
		return fmt.Errorf("cannot join %s: %s", address, strings.TrimSpace(cause))
	case strings.Contains(text, errForeign.Error()):
		return fmt.Errorf("cannot join %s: %w", address, errForeign)
	}
	return silenceError{fmt.Errorf("%s does not answer: %s", address, lastClause(err))}
}

// keepJoining dials the seeds that are not members, and members that vanished: memberlist never heals a partition.
func (n *Node) keepJoining() {
	for pause := 50 * time.Millisecond; sleep(n.ctx, pause); pause = min(2*pause, 2*time.Second) {
		ctx, cancel := context.WithTimeout(n.ctx, joinPatience)
		seeds, _ := resolveAll(ctx, n.options.Join) // the next round tries again
		cancel()
		rand.Shuffle(len(seeds), func(i, j int) { seeds[i], seeds[j] = seeds[j], seeds[i] })

		n.mu.Lock()
		present := map[string]bool{n.self.Address: true}
		for _, m := range n.members {
			present[m.Address] = present[m.Address] || !m.silent && !m.left
		}
		seeds = slices.DeleteFunc(seeds, func(seed netip.AddrPort) bool { return present[seed.String()] })
		for _, seed := range seeds[:min(len(seeds), joinFanOut)] {
			n.meet(seed.String())
		}
		maps.DeleteFunc(n.lost, func(address string, since time.Time) bool { return present[address] || time.Since(since) > lostFor })
		maps.DeleteFunc(n.meetings, func(_ string, next time.Time) bool { return time.Now().After(next) })
		if lost := slices.Collect(maps.Keys(n.lost)); len(lost) > 0 {
			n.meet(lost[rand.IntN(len(lost))])
		}
		n.mu.Unlock()
	}
}

// meet joins an address in the background, unless that is under way or was done a moment ago.
func (n *Node) meet(address string) {
	if time.Now().Before(n.meetings[address]) {
		return
	}
	n.meetings[address] = time.Now().Add(time.Minute)
	go func() {
		err := n.join(address)
		pause := 5 * time.Second
		if isSilence(err) {
			pause = 0
		} else if err != nil {
			n.log.note(zerolog.WarnLevel, err.Error())
			pause = time.Minute
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		n.meetings[address] = time.Now().Add(pause)
	}()
}

// sayGoodbye tells some members at once, who gossip it to the rest. memberlist's own way takes half a second.
func (n *Node) sayGoodbye() {
	const told, gossips = 32, 2
	var others []peer
	n.mu.Lock()
	for _, m := range n.members {
		if m.serves() && m.peer != n.self && len(others) < told {
			others = append(others, m.peer)
		}
	}
	n.mu.Unlock()
	if !n.options.Guest {
		for _, p := range others {
			n.send(p, message{Bye: true})
		}
	}
	_ = n.list.Leave(time.Nanosecond) // marks this node as gone, and times out at once
	var exchanges sync.WaitGroup
	for _, p := range others[:min(len(others), gossips)] {
		exchanges.Go(func() { _, _ = n.list.Join([]string{p.Address}) }) // else they will find it dead
	}
	n.post.flush(time.Second)
	within(100*time.Millisecond, exchanges.Wait)
}
