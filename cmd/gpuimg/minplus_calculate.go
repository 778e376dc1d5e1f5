package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/progress"
	"github.com/gpuimg/gpuimg/internal/trace"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/minplus"
	"github.com/spf13/cobra"
)

// calculation is a job with its curves in one type.
type calculation[T minplus.Number] struct {
	*curveJob
	arithmetic[T]
	cmd  *cobra.Command
	dev  kernels.Device
	bar  *progress.Bar
	f, g minplus.Curve[T]
	// line is G if it is a formula. Then g is as many of its samples as are needed.
	line minplus.Affine[T]
	// integers says that every number was written as one.
	integers bool
	// cutShort, if not empty, says why the departures end before the last arrival has left.
	cutShort string
}

// calculate works exactly if it can. Only fractions fall back to float64: integers overflow instead.
func (j *curveJob) calculate(cmd *cobra.Command, dev kernels.Device, traces []namedTrace) error {
	if scale := j.commonScale(traces); scale > 0 {
		if err := calculateIn(exactArithmetic(scale), j, cmd, dev, traces); scale == 1 || !errors.Is(err, minplus.ErrOverflow) {
			return err
		}
	}
	if j.operation == boundsOperation || !slices.ContainsFunc(traces, func(t namedTrace) bool { return t.Binary }) {
		j.note(cmd, "the numbers have too many digits for exact arithmetic, so sums are rounded to float64")
	}
	return calculateIn(floatArithmetic(), j, cmd, dev, traces)
}

func calculateIn[T minplus.Number](a arithmetic[T], j *curveJob, cmd *cobra.Command, dev kernels.Device, traces []namedTrace) error {
	c := calculation[T]{curveJob: j, arithmetic: a, cmd: cmd, dev: dev, bar: j.newBar(cmd)}
	defer c.bar.Clear()
	if err := c.load(traces); err != nil {
		return err
	}
	if j.operation == boundsOperation {
		return c.bounds()
	}
	return c.curve()
}

func (c *calculation[T]) load(traces []namedTrace) error {
	rate, burst, latency := c.parts()
	c.line = minplus.Affine[T]{Rate: c.amount(rate), Burst: c.amount(burst), Latency: latency}
	c.f.Tail, c.g.Tail, c.integers = c.fTail, c.gTail, c.scale == 1
	for i, t := range traces {
		values, err := c.values(t.Trace)
		if err == nil && i == 0 && c.cumulate {
			values, err = trace.Cumulate(t.Trace, values)
		}
		if err != nil {
			return fault.About(t.name, err)
		}
		[]*minplus.Curve[T]{&c.f, &c.g}[i].Values = values
		c.integers = c.integers && t.Whole != nil
	}
	return nil
}

func (c *calculation[T]) options() minplus.Options {
	return minplus.Options{Full: c.full, Progress: c.bar.Set}
}

// sampleLine makes g long enough for the whole result. Only the departures of a held trace outlast it, by their delay.
func (c *calculation[T]) sampleLine() (err error) {
	if c.rate == nil {
		return nil
	}
	n := len(c.f.Values)
	if c.operation != deconvOperation && !c.full {
		// Arrivals that have no bounds, such as infinite ones, still have a convolution.
		switch w, err := c.line.Bounds(c.f); {
		case c.fTail != minplus.Held || err != nil && !errors.Is(err, minplus.ErrOverflow):
		case err == nil && w.Delay.Status == minplus.Unbounded:
			c.cutShort = "at this rate the last arrival never leaves"
		case err != nil || w.Delay.Value > int64(minplus.MaxLength-n):
			c.cutShort = fmt.Sprintf("at this rate the last arrival does not leave within the %d slots that a curve may have", minplus.MaxLength)
		default:
			n += int(w.Delay.Value)
		}
	}
	c.g, err = c.line.Sample(n)
	return err
}

func (c *calculation[T]) result() (minplus.Result[T], error) {
	switch c.operation {
	case convOperation:
		return minplus.Convolve(c.cmd.Context(), c.dev, c.f, c.g, c.options())
	case deconvOperation:
		return minplus.Deconvolve(c.cmd.Context(), c.dev, c.f, c.g, c.options())
	}
	return minplus.Envelope(c.cmd.Context(), c.dev, c.f, c.options())
}

func (c *calculation[T]) curve() error {
	if err := c.sampleLine(); err != nil {
		return err
	}
	r, err := c.result()
	if err != nil {
		return err
	}
	c.describe(r.Method)
	if err := c.write(r); err != nil {
		return err
	}
	c.note(c.cmd, rangeNote(r))
	if c.cutShort != "" {
		c.note(c.cmd, "the result stops where F does, because "+c.cutShort)
	}
	return c.draw(r)
}

func rangeNote[T minplus.Number](r minplus.Result[T]) string {
	written := minplus.Range{First: r.First, Last: r.First + len(r.Values) - 1}
	switch {
	case r.Exact == written:
		return fmt.Sprintf("exact for %v", written)
	case r.Tail == minplus.Held:
		return fmt.Sprintf("exact for %v; wrote %v, after which the last value holds", r.Exact, written)
	case r.Tail == minplus.Window:
		return fmt.Sprintf("exact for %v; wrote %v, after which it is infinite", r.Exact, written)
	}
	return fmt.Sprintf("wrote the result of plain finite vectors for %v; as that of curves with tails it is exact for %v", written, r.Exact)
}

func (c *calculation[T]) worst() (minplus.Worst[T], error) {
	if c.rate != nil {
		return c.line.Bounds(c.f)
	}
	return minplus.Bounds(c.cmd.Context(), c.dev, c.f, c.g, c.options())
}

func (c *calculation[T]) bounds() error {
	w, err := c.worst()
	if err != nil {
		return err
	}
	c.describe(w.Method)
	if c.plotPath != "" {
		if err := c.drawEnvelope(); err != nil {
			return err
		}
	}
	return c.printBounds(w)
}

// drawEnvelope shows the two curves whose distances the bounds are.
func (c *calculation[T]) drawEnvelope() error {
	if err := c.sampleLine(); err != nil {
		return err
	}
	envelope, err := minplus.Envelope(c.cmd.Context(), c.dev, minplus.Curve[T]{Values: c.f.Values, Tail: minplus.Held}, c.options())
	if c.bar.Clear(); err != nil {
		return err
	}
	return c.draw(envelope)
}

func (c *calculation[T]) describe(method string) {
	if c.bar.Clear(); c.explain {
		c.cmd.PrintErrf("device:     %s\narithmetic: %s\nmethod:     %s\n", c.dev.Name(), c.name, method)
	}
}
