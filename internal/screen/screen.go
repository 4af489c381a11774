// Package screen keeps some lines up to date at the foot of a terminal.
package screen

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-colorable"
	"github.com/mattn/go-isatty"
	"golang.org/x/term"
)

const (
	eraseRight, eraseBelow = "\x1b[K", "\x1b[J"
	// With wrapping off, each line takes one row even if the terminal measures text in its own way.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// IsTerminal reports whether w can show a View.
func IsTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && isatty.IsTerminal(f.Fd()) && os.Getenv("TERM") != "dumb"
}

// Size gives the columns that text may fill, and the rows. It guesses them if w is no terminal.
func Size(w io.Writer) (width, height int) {
	if f, ok := w.(*os.File); ok {
		if width, height, err := term.GetSize(int(f.Fd())); err == nil && width > 1 && height > 0 {
			return width - 1, height
		}
	}
	return 79, 24
}

// A View is lines that are drawn over the ones before.
type View struct {
	terminal, window io.Writer
	shown            bool
}

// On makes a view that is not yet shown.
func On(w io.Writer) *View {
	if f, ok := w.(*os.File); ok {
		return &View{terminal: colorable.NewColorable(f), window: w}
	}
	return &View{terminal: w}
}

// Show draws lines, which must fit in the rows: one that scrolls off the top cannot be erased. It leaves the cursor at
// the view's top, so that the next starts in the right place even after a resize or another's line.
func (v *View) Show(draw func(width, rows int) []string) error {
	v.shown = true
	width, height := Size(v.window)
	lines := draw(width, height-1)
	text := "\r" + wrapOff + strings.Join(lines, eraseRight+"\r\n") + eraseBelow + wrapOn + "\r"
	if len(lines) > 1 {
		text += fmt.Sprintf("\x1b[%dA", len(lines)-1)
	}
	_, err := io.WriteString(v.terminal, text)
	return err
}

// Close erases the view.
func (v *View) Close() error {
	if !v.shown {
		return nil
	}
	v.shown = false
	// Erasing from the window's first cell would make tmux save the view to its history.
	_, err := io.WriteString(v.terminal, "\r "+eraseBelow+"\r")
	return err
}
