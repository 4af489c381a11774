// Package web serves a read-only page that follows a run or a cluster, with /metrics for Prometheus and /healthz.
package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/settle-engine/settle/cluster"
	"github.com/settle-engine/settle/pipeline"
	"github.com/settle-engine/settle/sinks"
	"github.com/settle-engine/settle/sinks/internal/page"
)

const (
	pace = 500 * time.Millisecond
	// farewell is how long Close waits for open pages to take the last view.
	farewell = 300 * time.Millisecond
	// patience is how long a client may take to send a request, or to take one view.
	patience = 10 * time.Second
	// mostViewers bounds the work that open pages take from the run.
	mostViewers = 32
)

// A Server shows the run that writes to its [Server.Sink], the cluster of its [Server.ShowCluster], or both.
type Server struct {
	http    http.Server
	address net.Addr
	names   []string // that the Host header may hold, besides an IP address
	viewers chan struct{}
	closing chan struct{}

	run  atomic.Pointer[run]
	node atomic.Pointer[cluster.Node]
}

type run struct {
	about    sinks.About
	snapshot pipeline.Snapshot
}

// ParseAddress reads HOST:PORT. With PORT or :PORT alone, the host is loopback.
func ParseAddress(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil {
		return "", errors.New("expected HOST:PORT or PORT, such as localhost:8080")
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// Listen starts a server at an address that [ParseAddress] takes. Port 0 is any free one.
func Listen(address string) (*Server, error) {
	address, err := ParseAddress(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the live page: %w", err)
	}
	given, _, _ := net.SplitHostPort(address)
	machine, _ := os.Hostname() // if it has none, the other names remain
	s := &Server{
		address: listener.Addr(), names: []string{"localhost", given, machine},
		viewers: make(chan struct{}, mostViewers), closing: make(chan struct{}),
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.guarded(s.servePage))
	mux.HandleFunc("GET /events", s.guarded(s.serveEvents))
	mux.HandleFunc("GET /metrics", s.guarded(s.serveMetrics))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	s.http = http.Server{Handler: mux, ReadHeaderTimeout: patience, WriteTimeout: patience, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	go func() { _ = s.http.Serve(listener) }() // it retries what can be retried, and ends at Close
	return s, nil
}

// URL is where a browser on this machine finds the page.
func (s *Server) URL() string {
	at := *s.address.(*net.TCPAddr)
	if at.IP.IsUnspecified() {
		at.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + at.String() + "/"
}

// ShowCluster adds a node's members and jobs to the page.
func (s *Server) ShowCluster(node *cluster.Node) { s.node.Store(node) }

// Sink puts a run on the page. Closing it leaves the server up.
func (s *Server) Sink(about sinks.About) pipeline.Sink {
	s.run.Store(&run{about, pipeline.Snapshot{Status: pipeline.Running, Left: -1}})
	return sink{s, about}
}

type sink struct {
	server *Server
	about  sinks.About
}

func (sink) Every() time.Duration { return pace }

func (sink) Close() error { return nil }

func (k sink) Write(s pipeline.Snapshot) error {
	k.server.run.Store(&run{k.about, s})
	return nil
}

// Close gives open pages the last view, and stops the server. Call it once.
func (s *Server) Close() {
	close(s.closing)
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_ = s.http.Shutdown(ctx) // whoever is still connected is cut off
	_ = s.http.Close()
}

// guarded refuses a name that is not this server's. Any site can point its own name at this address, and its scripts
// could then read the page. It cannot do that with an IP address, which is how probes and scrapers ask.
func (s *Server) guarded(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = strings.Trim(r.Host, "[]")
		}
		_, notAddress := netip.ParseAddr(host)
		if notAddress != nil && !slices.ContainsFunc(s.names, func(name string) bool { return strings.EqualFold(name, host) }) {
			http.Error(w, "Unknown host name. Use the server's IP address, or start it with this name as its host.", http.StatusForbidden)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		serve(w, r)
	}
}

func (s *Server) servePage(w http.ResponseWriter, r *http.Request) {
	title := "Cluster"
	if own := s.run.Load(); own != nil {
		title = sinks.Printable(own.about.Title)
	}
	var text []byte
	data, err := s.data(r, true)
	if err == nil {
		text, err = page.Render(title, "This page needs JavaScript.", data)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write(text) // only the client would care, and it has gone
}

func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request) {
	select {
	case s.viewers <- struct{}{}:
		defer func() { <-s.viewers }()
	default:
		http.Error(w, "Too many pages are open.", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for live := true; s.sendEvent(w, r, live) == nil && live && r.Method == http.MethodGet; {
		select {
		case <-time.After(pace):
		case <-s.closing:
			live = false
		case <-r.Context().Done():
			return
		}
	}
}

func (s *Server) sendEvent(w http.ResponseWriter, r *http.Request, live bool) error {
	data, err := s.data(r, live)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	stream := http.NewResponseController(w)
	if err := stream.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "data: %s\n\n", encoded)
	return errors.Join(err, stream.Flush())
}

// data shows the job that the request names; else this process's own run; else the cluster's latest.
func (s *Server) data(r *http.Request, live bool) (data page.Data, err error) {
	data.Live = live
	shown := s.run.Load()
	if node := s.node.Load(); node != nil && (live || shown == nil) { // a run leaves its cluster before it closes
		jobs, err := jobsOf(r.Context(), node)
		data.Cluster = clusterTables(node.Members(), jobs, err)
		if job, ok := chooseJob(jobs, r.URL.Query().Get("job"), shown == nil); ok {
			shown, data.Cluster.Shown = runOf(job), job.ID
		}
	}
	if shown != nil {
		data.Run, err = shown.about.View(shown.snapshot)
	}
	return data, err
}
