package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// target says what it asks and how r did, given the suite's results so far.
type target func(r result, all []result) string

func verdict(met bool, goal, measured string) string {
	if met {
		return fmt.Sprintf("%s: met (%s)", goal, measured)
	}
	return fmt.Sprintf("%s: **missed** (%s)", goal, measured)
}

// fastest returns the best of the peers whose name starts with library, or a zero score if none ran.
func (r result) fastest(library string) score {
	peers := slices.DeleteFunc(slices.Clone(r.peers), func(s score) bool {
		return !strings.HasPrefix(s.name, library) || strings.HasPrefix(s.name, "(")
	})
	if len(peers) == 0 {
		return score{}
	}
	return slices.MinFunc(peers, func(a, b score) int { return cmp.Compare(a.time, b.time) })
}

func (r result) speedup(library string) float64 {
	return r.fastest(library).time.Seconds() / r.ours.time.Seconds()
}

func (r result) copies() float64 { return r.ours.time.Seconds() / r.floor.time.Seconds() }

// faster asks for that many times the speed of a library, called in its fastest way.
func faster(times float64, library string) target {
	return func(r result, _ []result) string {
		got := r.speedup(library)
		return verdict(got >= times, fmt.Sprintf("%gx %s", times, library), ratio(got))
	}
}

// onThreads is a target only for runs on so many threads.
func onThreads(n int, t target) target {
	return func(r result, all []result) string {
		if runtime.GOMAXPROCS(0) != n {
			return ""
		}
		return t(r, all)
	}
}

// fasterThanAll asks for that many times the speed of the fastest peer.
func fasterThanAll(times float64) target {
	return func(r result, _ []result) string {
		return verdict(r.speedup("") >= times, fmt.Sprintf("%gx every peer", times), ratio(r.speedup("")))
	}
}

// twiceOrNearCopy asks for twice a library's speed, and is also met within 1.5 times the floor, where memory leaves no more to gain.
func twiceOrNearCopy(library string) target {
	return func(r result, _ []result) string {
		got, copies := r.speedup(library), r.copies()
		return verdict(got >= 2 || copies <= 1.5, "2x "+library+" or 1.5x a copy", ratio(got)+", "+ratio(copies))
	}
}

func nearCopy(times float64) target {
	return func(r result, _ []result) string {
		return verdict(r.copies() <= times, fmt.Sprintf("%gx a copy", times), fmt.Sprintf("%.3fx", r.copies()))
	}
}

func atMost(ms float64) target {
	return func(r result, _ []result) string {
		return verdict(r.ours.time > 0 && r.ours.time.Seconds()*1e3 <= ms, fmt.Sprintf("%g ms", ms), milliseconds(r.ours.time))
	}
}

// relativeTo is a target that judges a row by an earlier one.
func relativeTo(reference row, goal string, judge func(r, earlier result) (met bool, measured string)) target {
	return func(r result, all []result) string {
		i := slices.IndexFunc(all, func(other result) bool { return other.row.name() == reference.name() })
		if i < 0 {
			return goal + ": that row was not run"
		}
		met, measured := judge(r, all[i])
		return verdict(met, goal, measured)
	}
}

// growth returns how many times an earlier row's input bytes and time r has.
func (r result) growth(earlier result) (input, time float64) {
	return float64(r.row.input.Bytes()) / float64(earlier.row.input.Bytes()), r.ours.time.Seconds() / earlier.ours.time.Seconds()
}

// perByte bounds the time per input byte by a multiple of an earlier row's.
func perByte(times float64, reference row) target {
	return relativeTo(reference, fmt.Sprintf("%gx %s's time per byte", times, reference.input.name), func(r, earlier result) (bool, string) {
		input, time := r.growth(earlier)
		return time/input <= times, ratio(time / input)
	})
}

// inProportion lets time, and a command's peak memory, grow from a smaller row's by a quarter more than the pixels do.
func inProportion(smaller row) target {
	return relativeTo(smaller, "in proportion", func(r, earlier result) (bool, string) {
		input, most := r.growth(earlier)
		measured := fmt.Sprintf("pixels %s, time %s", ratio(input), ratio(most))
		if r.ours.peakBytes > 0 {
			peak := float64(r.ours.peakBytes) / float64(earlier.ours.peakBytes)
			most, measured = max(most, peak), measured+", peak "+ratio(peak)
		}
		return most <= 1.25*input, measured
	})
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
