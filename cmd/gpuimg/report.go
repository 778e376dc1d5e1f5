package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/gpuimg/gpuimg/internal/progress"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// reporting is the flags that say what a job prints.
type reporting struct {
	explain, timings, json, quiet bool
}

func (r *reporting) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&r.explain, "explain", false, "print the device and the primitives that ran")
	flags.BoolVar(&r.timings, "timings", false, "print how long the job took")
	flags.BoolVar(&r.json, "json", false, "print both as JSON")
	flags.BoolVarP(&r.quiet, "quiet", "q", false, "print no notes")
}

// report is what a finished job can say about itself. Reading and writing
// overlap each other and the filtering.
type report struct {
	// File is the input's name, in a batch.
	File    string   `json:"file,omitzero"`
	Device  string   `json:"device"`
	Input   string   `json:"input"`
	Output  string   `json:"output"`
	Steps   []string `json:"steps"`
	ReadMS  float64  `json:"read_ms"`
	WriteMS float64  `json:"write_ms"`
	TotalMS float64  `json:"total_ms"`
	Notes   []string `json:"-"`
	// Matches is what the match command found.
	Matches []match `json:"matches,omitzero"`
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (r *reporting) note(cmd *cobra.Command, text string) {
	if !r.quiet {
		cmd.PrintErrln("gpuimg: note:", text)
	}
}

// newBar returns a progress bar, which shows only on a terminal.
func (r *reporting) newBar(cmd *cobra.Command) *progress.Bar {
	if r.quiet {
		return progress.New(io.Discard)
	}
	return progress.New(cmd.ErrOrStderr())
}

// prints reports whether a job's report shows at all.
func (r *reporting) prints(job report) bool {
	return r.explain || r.timings || r.json || !r.quiet && job.Notes != nil
}

// report prints text on standard error, and JSON on standard output unless the image went there.
func (r *reporting) report(cmd *cobra.Command, stdoutTaken bool, job report) error {
	about := ""
	if job.File != "" {
		about = job.File + ": "
	}
	for _, note := range job.Notes {
		r.note(cmd, about+note)
	}
	switch {
	case r.json && stdoutTaken:
		return json.NewEncoder(cmd.ErrOrStderr()).Encode(job)
	case r.json:
		return json.NewEncoder(cmd.OutOrStdout()).Encode(job)
	}
	if r.explain {
		cmd.PrintErrf("device: %s\ninput:  %s\nstep:   %s\n", job.Device, about+job.Input, strings.Join(job.Steps, "\nstep:   "))
	}
	if r.timings {
		cmd.PrintErrf("%stotal %.1f ms; reading took %.1f ms and writing %.1f ms, overlapped with filtering\n", about, job.TotalMS, job.ReadMS, job.WriteMS)
	}
	return nil
}

// printLines writes lines to standard output.
func printLines(cmd *cobra.Command, lines ...string) error {
	_, err := fmt.Fprintln(cmd.OutOrStdout(), strings.Join(lines, "\n"))
	return err
}
