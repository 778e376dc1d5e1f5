// Command bench runs gpuimg and its peers on the same input, checks that their
// outputs agree, and prints their times as Markdown. It fails when outputs
// disagree or a peer is missing. docs/performance.md gives the method, and
// suites.go the rows.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"image"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/gpuimg/gpuimg/kernels/cpu"
)

type options struct {
	suites                      string
	rows                        *regexp.Regexp
	size                        image.Point // zero keeps each row's own
	threads                     int
	tier                        cpu.Tier
	python, vips, gpuimg, photo string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, parseFlags())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func parseFlags() options {
	o := options{rows: regexp.MustCompile("")}
	flag.StringVar(&o.suites, "suite", "cpu", "comma-separated `suites`: "+suiteNames())
	flag.Func("rows", "run only the rows whose name matches this `regexp`", func(s string) (err error) {
		o.rows, err = regexp.Compile(s)
		return err
	})
	flag.Func("size", "run every row at `WxH`, without targets", func(s string) error {
		if _, err := fmt.Sscanf(s, "%dx%d", &o.size.X, &o.size.Y); err != nil || min(o.size.X, o.size.Y) < 1 {
			return errors.New("give a size such as 1920x1080")
		}
		return nil
	})
	flag.IntVar(&o.threads, "threads", runtime.GOMAXPROCS(0), "threads for gpuimg and every peer")
	flag.Func("tier", fmt.Sprintf("`tier` for the cpu suite, from %v (default: the last)", cpu.Tiers()), func(s string) error {
		i := slices.IndexFunc(cpu.Tiers(), func(t cpu.Tier) bool { return t.String() == s })
		if i < 0 {
			return fmt.Errorf("this CPU has %v", cpu.Tiers())
		}
		o.tier = cpu.Tiers()[i]
		return nil
	})
	flag.StringVar(&o.python, "python", "python3", "Python 3.12 or later with OpenCV and, for the gpu suite, CuPy")
	flag.StringVar(&o.vips, "vips", "vips", "libvips' command; empty leaves it out of the batch suite")
	flag.StringVar(&o.gpuimg, "gpuimg", "./gpuimg", "gpuimg's command")
	flag.StringVar(&o.photo, "photo", "", "photograph of at least 4000x3000, for Canny, masks, thresholds and the command and batch suites")
	flag.Parse()
	return o
}

func run(ctx context.Context, w io.Writer, o options) error {
	chosen, err := choose(o)
	if err != nil {
		return err
	}
	// Go peers take their threads from the runtime.
	runtime.GOMAXPROCS(o.threads)
	var failures error
	for _, s := range chosen {
		failures = errors.Join(failures, s.run(ctx, w, o))
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
	}
	return failures
}

// choose returns the suites that o names, cut down to the rows that it selects.
func choose(o options) ([]suite, error) {
	if o.threads < 1 {
		return nil, fmt.Errorf("-threads is %d; give 1 or more", o.threads)
	}
	var chosen []suite
	for name := range strings.SplitSeq(o.suites, ",") {
		s, ok := suites()[name]
		if !ok {
			return nil, fmt.Errorf("there is no suite %q; choose from %s", name, suiteNames())
		}
		if s.rows = selectRows(s.rows, o); len(s.rows) > 0 {
			chosen = append(chosen, s)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no row matches %q", o.rows)
	}
	return chosen, nil
}

func selectRows(all []row, o options) []row {
	var rows []row
	for _, r := range all {
		if !o.rows.MatchString(r.name()) {
			continue
		}
		if o.size != (image.Point{}) {
			r.input, r.targets = r.input.sized(o.size.X, o.size.Y), nil
		}
		if !slices.ContainsFunc(rows, func(other row) bool { return other.name() == r.name() }) {
			rows = append(rows, r)
		}
	}
	return rows
}
