package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// target says what it asks and how r did, given the suite's results so far.
type target func(r result, all []result) string

func verdict(met bool, goal, measured string) string {
	if met {
		return fmt.Sprintf("%s: met (%s)", goal, measured)
	}
	return fmt.Sprintf("%s: **missed** (%s)", goal, measured)
}

// fastest returns the best of the peers whose name starts with library, of which there must be one.
func (r result) fastest(library string) score {
	peers := slices.DeleteFunc(slices.Clone(r.peers), func(s score) bool {
		return !strings.HasPrefix(s.name, library) || strings.HasPrefix(s.name, "(")
	})
	return slices.MinFunc(peers, func(a, b score) int { return cmp.Compare(a.time, b.time) })
}

func (r result) speedup(library string) float64 {
	return r.fastest(library).time.Seconds() / r.ours.time.Seconds()
}

// faster asks for that many times the speed of a library, called in its fastest way.
func faster(times float64, library string) target {
	return func(r result, _ []result) string {
		got := r.speedup(library)
		return verdict(got >= times, fmt.Sprintf("%gx %s", times, library), ratio(got))
	}
}

// fasterOrNearCopy is also met within 1.5 times the floor, where memory leaves no more to gain.
func fasterOrNearCopy(times float64, library string) target {
	return func(r result, _ []result) string {
		got, copies := r.speedup(library), r.ours.time.Seconds()/r.floor.time.Seconds()
		return verdict(got >= times || copies <= 1.5, fmt.Sprintf("%gx %s or 1.5x a copy", times, library), ratio(got)+", "+ratio(copies))
	}
}

func atMost(ms float64) target {
	return func(r result, _ []result) string {
		return verdict(r.ours.time.Seconds()*1e3 <= ms, fmt.Sprintf("%g ms", ms), milliseconds(r.ours.time))
	}
}

// perByte bounds the time per input byte by a multiple of an earlier row's.
func perByte(times float64, reference row) target {
	cost := func(t time.Duration, in picture) float64 { return t.Seconds() / float64(in.Bytes()) }
	return func(r result, all []result) string {
		goal := fmt.Sprintf("%gx %s's time per byte", times, reference.input.name)
		i := slices.IndexFunc(all, func(other result) bool { return other.row.name() == reference.name() })
		if i < 0 {
			return goal + ": that row was not run"
		}
		got := cost(r.ours.time, r.row.input) / cost(all[i].ours.time, reference.input)
		return verdict(got <= times, goal, ratio(got))
	}
}

// noLargerFile asks for a file no larger than the fastest peer's.
func noLargerFile() target {
	return func(r result, _ []result) string {
		got := float64(r.ours.fileBytes) / float64(r.fastest("").fileBytes)
		return verdict(got <= 1, "file no larger", ratio(got))
	}
}

func memoryUnder(mb float64) target {
	return func(r result, _ []result) string {
		got := megabytes(r.ours.peakBytes)
		return verdict(got < mb, fmt.Sprintf("under %g MB", mb), fmt.Sprintf("%.0f", got))
	}
}
