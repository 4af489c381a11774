package main

import (
	"github.com/spf13/pflag"

	"github.com/settle-engine/settle/sinks/web"
)

// A webFlag asks for the live page.
type webFlag struct{ address string }

func (w *webFlag) bind(flags *pflag.FlagSet) {
	flags.Func("web", "serve a live page, /metrics and /healthz at `HOST:PORT`; PORT alone is on loopback", into(&w.address, web.ParseAddress))
}

// serve gives a nil server if none is asked for. stop may be called either way.
func (w *webFlag) serve() (server *web.Server, stop func(), err error) {
	if w.address == "" {
		return nil, func() {}, nil
	}
	if server, err = web.Listen(w.address); err != nil {
		return nil, nil, failure(err)
	}
	return server, server.Close, nil
}
