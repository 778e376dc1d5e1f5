package main

import (
	"fmt"
	"math"
	"strings"
	"time"
)

func tableHead(device string, threads int) string {
	return fmt.Sprintf("\nDevice: %s. Host threads: %d. Median times in ms; differences in 8-bit levels, worst / mean.\n\n", device, threads) +
		"| Work | gpuimg | Copy | Peers | Differences | Fastest peer / gpuimg | Targets |\n" +
		"|---|--:|--:|---|---|--:|---|\n"
}

func tableRow(r result, all []result) string {
	var peers, differences, speedup, targets []string
	for _, peer := range r.peers {
		peers = append(peers, peer.name+" "+peer.figures())
		text := peer.difference.String()
		if peer.disagreement != nil {
			text += " **disagrees**"
		}
		differences = append(differences, text)
	}
	for _, peer := range r.absent {
		peers = append(peers, peer.name+" **failed**")
	}
	for _, name := range r.skipped {
		peers = append(peers, name+" skipped")
	}
	if r.speedup("") > 0 {
		speedup = []string{ratio(r.speedup(""))}
	}
	for _, judge := range r.row.targets {
		if text := judge(r, all); text != "" {
			targets = append(targets, text)
		}
	}
	return tableLine([][]string{{r.row.name()}, {r.ours.figures()}, {milliseconds(r.floor.time)}, peers, differences, speedup, targets})
}

func failedRow(r row) string {
	return tableLine([][]string{{r.name()}, {"**failed**"}, 6: nil})
}

func tableLine(cells [][]string) string {
	line := "|"
	for _, cell := range cells {
		line += " " + strings.ReplaceAll(strings.Join(cell, "; "), "|", `\|`) + " |"
	}
	return line + "\n"
}

func (s score) figures() string {
	switch {
	case s.footprint == footprint{}:
		return milliseconds(s.time)
	case s.peakBytes == 0:
		return fmt.Sprintf("%s (files %.0f MB)", milliseconds(s.time), megabytes(s.fileBytes))
	case s.fileBytes == 0:
		return fmt.Sprintf("%s (peak %.0f MB)", milliseconds(s.time), megabytes(s.peakBytes))
	}
	return fmt.Sprintf("%s (file %.2f MB, peak %.0f MB)", milliseconds(s.time), megabytes(s.fileBytes), megabytes(s.peakBytes))
}

// milliseconds gives at least three significant digits and no exponent.
func milliseconds(t time.Duration) string {
	ms := max(t, 1).Seconds() * 1e3
	return fmt.Sprintf("%.*f", max(2-int(math.Floor(math.Log10(ms))), 0), ms)
}

func megabytes(n int64) float64 { return float64(n) / 1e6 }

func ratio(r float64) string {
	if r == 0 {
		return "no peer"
	}
	return fmt.Sprintf("%.2fx", r)
}
