package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/raster"
	"github.com/spf13/cobra"
)

// fileInfo is what the info command says of a file. Its tags are the first frame's.
type fileInfo struct {
	File   string     `json:"file"`
	Format string     `json:"format"`
	Count  int        `json:"frame_count"`
	Frames []frameRun `json:"frames"`
	// Plays is absent unless a frame has a delay, and 0 for without end.
	Plays       *int     `json:"plays,omitzero"`
	Date        string   `json:"date,omitzero"`
	Camera      string   `json:"camera,omitzero"`
	Lens        string   `json:"lens,omitzero"`
	Exposure    string   `json:"exposure,omitzero"`
	Artist      string   `json:"artist,omitzero"`
	Copyright   string   `json:"copyright,omitzero"`
	Description string   `json:"description,omitzero"`
	GPS         bool     `json:"gps"`
	Dropped     []string `json:"dropped"`
}

// frameRun is consecutive frames that are alike, counted from 1.
type frameRun struct {
	First int `json:"first"`
	Last  int `json:"last"`
	frameInfo
}

// frameInfo describes a frame once it is upright.
type frameInfo struct {
	Width       int     `json:"width"`
	Height      int     `json:"height"`
	Channels    int     `json:"channels"`
	Alpha       bool    `json:"alpha"`
	Depth       string  `json:"depth"`
	Stored      string  `json:"stored,omitzero"`
	DelayMS     float64 `json:"delay_ms,omitzero"`
	Orientation int     `json:"orientation,omitzero"`
	XDPI        float64 `json:"x_dpi,omitzero"`
	YDPI        float64 `json:"y_dpi,omitzero"`
	// PixelAspect is a pixel's width over its height, where only that is known.
	PixelAspect  float64 `json:"pixel_aspect,omitzero"`
	Profile      string  `json:"profile,omitzero"`
	ProfileBytes int     `json:"profile_bytes,omitzero"`
}

func newInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "info IN...",
		Short:   "Show what files hold, and what a filter would drop",
		Example: "  gpuimg info in.png",
		Args:    func(cmd *cobra.Command, args []string) error { return operands("IN")(cmd, args[:min(len(args), 1)]) },
	}
	asJSON := cmd.Flags().Bool("json", false, "print a line of JSON for each file")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		failed := 0
		for _, path := range paths {
			info, err := inspectFile(cmd, path)
			switch {
			case err != nil && len(paths) == 1:
				return err
			case err != nil:
				printError(cmd.ErrOrStderr(), err)
				failed++
			default:
				if err := info.print(cmd, *asJSON); err != nil {
					return err
				}
			}
		}
		if failed > 0 {
			return fmt.Errorf("%d of %d files could not be read", failed, len(paths))
		}
		return nil
	}
	return cmd
}

func inspectFile(cmd *cobra.Command, path string) (fileInfo, error) {
	file, name, err := openFile(cmd, path)
	if err != nil {
		return fileInfo{}, err
	}
	defer file.Close()
	// No rows are read, so no size is too large.
	r, err := codec.NewReader(file, codec.Limits{MaxPixels: math.MaxInt64})
	if err != nil {
		return fileInfo{}, fault.About(name, err)
	}
	defer r.Close()
	tags := r.Metadata().Tags()
	info := fileInfo{
		File: path, Format: r.Type().String(), Date: tags.Date, Camera: tags.Camera, Lens: tags.Lens, Exposure: exposureText(tags),
		Artist: tags.Artist, Copyright: tags.Copyright, Description: tags.Description, Dropped: []string{},
	}
	for err == nil {
		info.addFrame(r)
		err = r.Skim()
	}
	if !errors.Is(err, io.EOF) {
		return fileInfo{}, fault.About(name, err)
	}
	return info, nil
}

func (info *fileInfo) addFrame(r *codec.Reader) {
	m, frame := r.Metadata(), describeFrame(r)
	if info.Count++; info.Count == 1 || info.Frames[len(info.Frames)-1].frameInfo != frame {
		info.Frames = append(info.Frames, frameRun{First: info.Count, frameInfo: frame})
	}
	info.Frames[len(info.Frames)-1].Last = info.Count
	if m.Delay > 0 || m.Plays > 0 {
		info.Plays = &m.Plays
	}
	if info.Dropped = append(info.Dropped, m.Dropped()...); m.Tags().HasLocation {
		info.GPS, info.Dropped = true, append(info.Dropped, "GPS position")
	}
	slices.Sort(info.Dropped)
	info.Dropped = slices.Compact(info.Dropped)
}

func describeFrame(r *codec.Reader) frameInfo {
	f, m := r.Layout(), r.Metadata()
	frame := frameInfo{
		Width: f.Width, Height: f.Height, Channels: f.Channels, Alpha: f.Alpha != raster.NoAlpha, Depth: f.Sample.String(),
		Stored: r.Details(), DelayMS: milliseconds(m.Delay), Orientation: m.Tags().Orientation, Profile: m.ProfileName(), ProfileBytes: len(m.ICC),
	}
	if r.Bilevel() {
		frame.Depth = "1-bit"
	}
	if d := m.Resolution; !d.Relative {
		frame.XDPI, frame.YDPI = d.X, d.Y
	} else if d.X > 0 {
		frame.PixelAspect = d.Y / d.X
	}
	return frame
}

// phrases gathers the parts of a line.
type phrases []string

// addPhrase formats v unless it is zero.
func addPhrase[T comparable](p *phrases, format string, v T) {
	if v != *new(T) {
		*p = append(*p, fmt.Sprintf(format, v))
	}
}

func exposureText(t codec.Tags) string {
	var p phrases
	if s := t.Exposure.Seconds(); s > 0 && s <= 0.25 {
		addPhrase(&p, "1/%.0f s", 1/s)
	} else {
		addPhrase(&p, "%.4g s", s)
	}
	addPhrase(&p, "f/%.3g", t.FNumber)
	addPhrase(&p, "ISO %d", t.ISO)
	addPhrase(&p, "%.4g mm", t.FocalLength)
	return strings.Join(p, ", ")
}

func (info fileInfo) print(cmd *cobra.Command, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(info)
	}
	lines := phrases{printable(info.File)}
	row := func(name, value string) { addPhrase(&lines, fmt.Sprintf("  %-13s %%s", name+":"), printable(value)) }
	row("format", info.Format)
	var shown frameInfo
	for _, run := range info.Frames {
		row(run.title(info.Count), run.pixels())
		// Later frames repeat only what has changed.
		for i, r := range run.rows() {
			if before := shown.rows()[i]; r[1] != before[1] {
				row(r[0], cmp.Or(r[1], "none"))
			}
		}
		shown = run.frameInfo
	}
	if info.Plays != nil && *info.Plays == 0 {
		row("plays", "without end")
	} else if info.Plays != nil {
		row("plays", strconv.Itoa(*info.Plays))
	}
	for _, r := range [...][2]string{
		{"date", info.Date}, {"camera", info.Camera}, {"lens", info.Lens}, {"exposure", info.Exposure},
		{"artist", info.Artist}, {"copyright", info.Copyright}, {"description", info.Description},
		{"GPS position", map[bool]string{true: "yes", false: "no"}[info.GPS]}, {"would drop", strings.Join(info.Dropped, ", ")},
	} {
		row(r[0], r[1])
	}
	return printLines(cmd, lines...)
}

func (run frameRun) title(frames int) string {
	switch {
	case frames == 1:
		return "pixels"
	case run.First == run.Last:
		return fmt.Sprint("frame ", run.First)
	}
	return fmt.Sprintf("frames %d-%d", run.First, run.Last)
}

func (f frameInfo) pixels() string {
	channels := fmt.Sprint(f.Channels, " channels")
	if f.Channels == 1 {
		channels = "1 channel"
	} else if f.Alpha {
		channels += " with alpha"
	}
	p := phrases{fmt.Sprintf("%dx%d", f.Width, f.Height), channels, f.Depth}
	addPhrase(&p, "%.6g ms", f.DelayMS)
	return strings.Join(p, ", ")
}

// rows returns names and values.
func (f frameInfo) rows() [4][2]string {
	var orientation, resolution, profile phrases
	turns := [...]string{2: "mirrored", "turned 180°", "flipped", "transposed", "turned 90° clockwise", "transposed and turned 180°", "turned 90° anticlockwise"}
	addPhrase(&orientation, "%d", f.Orientation)
	addPhrase(&orientation, "%s when read", turns[f.Orientation])
	if f.XDPI > 0 {
		resolution = phrases{fmt.Sprintf("%.5g x %.5g dpi", f.XDPI, f.YDPI)}
	}
	addPhrase(&resolution, "pixel aspect %.5g", f.PixelAspect)
	addPhrase(&profile, "%s", f.Profile)
	addPhrase(&profile, "%d bytes", f.ProfileBytes)
	return [...][2]string{
		{"stored", f.Stored}, {"orientation", strings.Join(orientation, ", ")},
		{"resolution", strings.Join(resolution, ", ")}, {"profile", strings.Join(profile, ", ")},
	}
}

// printable quotes text that would break a line or steer a terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
