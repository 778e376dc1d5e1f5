package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/raster"
)

// parsed is a flag whose value comes from a function.
type parsed[T comparable] struct {
	value   *T
	kind    string
	text    string
	parse   func(text string) (T, error)
	choices []string
}

// flagOf returns a flag that stores into value. kind and initial are for its help.
func flagOf[T comparable](value *T, kind, initial string, parse func(string) (T, error)) *parsed[T] {
	return &parsed[T]{value: value, kind: kind, text: initial, parse: parse}
}

// choiceOf returns a flag whose value is a name. Shells offer the choices; parse may accept more.
func choiceOf[T comparable](value *T, initial string, parse func(string) (T, error), choices ...string) *parsed[T] {
	return &parsed[T]{value, "name", initial, parse, choices}
}

func (p *parsed[T]) String() string    { return p.text }
func (p *parsed[T]) Type() string      { return p.kind }
func (p *parsed[T]) Choices() []string { return p.choices }

func (p *parsed[T]) Set(text string) (err error) {
	p.text = text
	*p.value, err = p.parse(text)
	return err
}

// whole returns a parser of whole numbers from low to high.
func whole[T int | int64](low, high T) func(string) (T, error) {
	return func(text string) (T, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < int64(low) || n > int64(high) {
			return 0, fmt.Errorf("give a whole number from %d to %d", low, high)
		}
		return T(n), nil
	}
}

// parsePath refuses the empty name that an unset variable gives, and standard input.
func parsePath(text string) (string, error) {
	if text == "" || text == standardStream {
		return "", errors.New("give a path")
	}
	return text, nil
}

func parseSize(text string) (int64, error) {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > math.MaxInt64 {
		return 0, errors.New("give a size such as 500MB or 2GiB")
	}
	return int64(n), nil
}

// depth is a sample type, or one bit.
type depth struct {
	sample  raster.Sample
	bilevel bool
}

func parseDepth(text string) (depth, error) {
	d, ok := map[string]depth{"1": {raster.Uint8, true}, "8": {sample: raster.Uint8}, "16": {sample: raster.Uint16}, "float": {sample: raster.Float32}}[text]
	if !ok {
		return d, errors.New("give 1, 8, 16 or float")
	}
	return d, nil
}

func parseRange(text string) (kernels.Range, error) {
	first, second, _ := strings.Cut(text, ",")
	low, errLow := strconv.ParseFloat(strings.TrimSpace(first), 64)
	high, errHigh := strconv.ParseFloat(strings.TrimSpace(second), 64)
	r := kernels.Range{Low: low, High: high}
	if errors.Join(errLow, errHigh, r.Validate()) != nil {
		return r, errors.New("give LOW,HIGH: two numbers that float32 can hold and tell apart, the lower first")
	}
	return r, nil
}
