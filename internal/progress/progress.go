// Package progress draws a progress bar on a terminal.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

const (
	cells = 30
	// Work that ends within patience shows no bar, and a bar is drawn at most once in an interval.
	patience, interval = 200 * time.Millisecond, 50 * time.Millisecond
)

// Bar is one line that shows how much is done. It is for one goroutine at a time.
type Bar struct {
	out         io.Writer
	start, next time.Time
	width       int
}

// New returns a bar that draws on out if that is a terminal, and otherwise does nothing.
func New(out io.Writer) *Bar {
	if file, ok := out.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
			return &Bar{out: out, start: time.Now(), next: time.Now().Add(patience)}
		}
	}
	return &Bar{out: io.Discard}
}

// Set shows that a part of the work, from 0 to 1, is done.
func (b *Bar) Set(done float64) {
	now := time.Now()
	if now.Before(b.next) || done <= 0 {
		return
	}
	left := now.Sub(b.start).Seconds() * (1 - done) / done
	line := fmt.Sprintf("[%-*s] %3.0f%%, %.0f s left", cells, strings.Repeat("=", int(done*cells)), 100*done, left)
	b.next, b.width = now.Add(interval), max(b.width, len(line))
	_, _ = fmt.Fprintf(b.out, "\r%-*s", b.width, line)
}

// Clear removes the bar, so that other text can take its line.
func (b *Bar) Clear() {
	if b.width > 0 {
		_, _ = fmt.Fprintf(b.out, "\r%*s\r", b.width, "")
		b.width = 0
	}
}
