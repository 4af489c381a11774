package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// DefaultPort is that of an address which names none.
const DefaultPort = 7946

// CheckAddress reports text that is neither HOST:PORT, HOST nor :PORT.
func CheckAddress(address string) error {
	_, _, err := splitAddress(address)
	return err
}

func splitAddress(address string) (host string, port uint16, err error) {
	host, digits := strings.Trim(address, "[]"), strconv.Itoa(DefaultPort)
	if _, notIP := netip.ParseAddr(host); notIP != nil && strings.Contains(address, ":") {
		host, digits, err = net.SplitHostPort(address)
	}
	number, notPort := strconv.ParseUint(digits, 10, 16)
	if err != nil || notPort != nil || strings.ContainsAny(host, "/%, ") || strings.Trim(address, "0123456789") == "" {
		return "", 0, fmt.Errorf("%q is not an address of the form HOST:PORT", address)
	}
	return host, uint16(number), nil
}

// resolve gives IP literals, IPv4 first. Handed anything else, memberlist would listen on every interface.
func resolve(ctx context.Context, address string) ([]netip.AddrPort, error) {
	host, port, err := splitAddress(address)
	if err != nil {
		return nil, err
	}
	if host == "" || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost") {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.AddrPort{netip.AddrPortFrom(ip.Unmap(), port)}, nil
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	all := make([]netip.AddrPort, len(ips))
	for i, ip := range ips {
		all[i] = netip.AddrPortFrom(ip.Unmap().WithZone(""), port)
	}
	slices.SortStableFunc(all, func(a, b netip.AddrPort) int { return cmp.Compare(a.Addr().BitLen(), b.Addr().BitLen()) })
	return all, nil
}

// routeTo is this machine's address on the way to a peer. It sends nothing.
func routeTo(peer netip.AddrPort) (netip.Addr, error) {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(peer))
	if err != nil {
		return netip.Addr{}, err
	}
	defer conn.Close()
	return conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), nil
}

func localAddresses() []netip.Addr {
	var local []netip.Addr
	all, _ := net.InterfaceAddrs() // with none, only loopback is local
	for _, each := range all {
		if prefix, err := netip.ParsePrefix(each.String()); err == nil {
			local = append(local, prefix.Addr())
		}
	}
	return local
}

// firstRemote finds an address of another machine.
func firstRemote(addresses []netip.AddrPort) (netip.AddrPort, bool) {
	for _, address := range addresses {
		if ip := address.Addr(); !ip.IsLoopback() && !ip.IsUnspecified() && !slices.Contains(localAddresses(), ip) {
			return address, true
		}
	}
	return netip.AddrPort{}, false
}

// reachableAt picks the address to advertise for a node that listens on every interface.
func reachableAt(seeds []netip.AddrPort) netip.Addr {
	for _, seed := range seeds {
		if ip, err := routeTo(seed); err == nil && !ip.IsLoopback() {
			return ip
		}
	}
	usable := slices.DeleteFunc(localAddresses(), func(ip netip.Addr) bool { return !ip.IsGlobalUnicast() })
	if len(usable) == 0 {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	return slices.MinFunc(usable, func(a, b netip.Addr) int { return cmp.Compare(a.BitLen(), b.BitLen()) })
}
