package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// run is cells of one survey on one machine.
type run struct {
	name  string
	cells []cell
}

type cell struct {
	work, picture, size, time string
	ratio                     float64 // 0 without a peer
}

// parse refuses a table in which a row failed or a peer disagreed.
func parse(name, table string) (run, error) {
	row := regexp.MustCompile(`^\| (.+), ([^,]+) (\d+x\d+) \| ([\d.]+)[^|]* \|.*\| (?:([\d.]+)x)? \|[^|]*\|$`)
	r := run{name: name}
	for line := range strings.Lines(table) {
		if strings.Contains(line, "**failed**") || strings.Contains(line, "**disagrees**") {
			return run{}, fmt.Errorf("this row is not sound: %s", line)
		}
		if m := row.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			ratio, _ := strconv.ParseFloat(m[5], 64) // It is empty without a peer.
			r.cells = append(r.cells, cell{m[1], strings.Replace(m[2], " varying alpha", "", 1), m[3], m[4], ratio})
		}
	}
	if r.cells == nil {
		return run{}, errors.New("it holds no row of a survey")
	}
	return r, nil
}

// distinct returns the values of a field in the order in which they first occur.
func (r run) distinct(field func(cell) string) []string {
	var values []string
	for _, c := range r.cells {
		if !slices.Contains(values, field(c)) {
			values = append(values, field(c))
		}
	}
	return values
}

// bySize returns a run for each size, named by it.
func (r run) bySize() []run {
	var parts []run
	for _, size := range r.distinct(func(c cell) string { return c.size }) {
		parts = append(parts, run{size, slices.DeleteFunc(slices.Clone(r.cells), func(c cell) bool { return c.size != size })})
	}
	return parts
}

// ratios returns those of the cells with a peer, least first.
func (r run) ratios() []float64 {
	var ratios []float64
	for _, c := range r.cells {
		if c.ratio > 0 {
			ratios = append(ratios, c.ratio)
		}
	}
	slices.Sort(ratios)
	return ratios
}

// slower returns the cells that lose to their peer, worst first.
func (r run) slower() []cell {
	cells := slices.DeleteFunc(slices.Clone(r.cells), func(c cell) bool { return c.ratio == 0 || c.ratio >= 1 })
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(a.ratio, b.ratio) })
	return cells
}

func geometricMean(ratios []float64) float64 {
	logs := 0.0
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return math.Exp(logs / float64(len(ratios)))
}
