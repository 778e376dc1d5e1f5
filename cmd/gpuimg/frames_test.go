package main

import (
	"bytes"
	"errors"
	"image"
	"io"
	"os"
	"testing"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

type frame struct {
	*raster.Image
	codec.Metadata
	bilevel bool
}

func writeFrames(t *testing.T, path string, fileType codec.Type, frames ...frame) {
	t.Helper()
	var file bytes.Buffer
	w, err := codec.NewWriter(&file, fileType, frames[0].Format, codec.Options{Frames: len(frames), Bilevel: frames[0].bilevel, Metadata: frames[0].Metadata})
	testkit.OK(t, err)
	for i, f := range frames {
		if i > 0 {
			testkit.OK(t, w.Next(f.Format, codec.Frame{Bilevel: f.bilevel, Metadata: f.Metadata}))
		}
		testkit.OK(t, w.WriteRows(f.Image))
	}
	testkit.OK(t, w.Close())
	write(t, path, file.String())
}

func readFrames(t *testing.T, path string) (frames []frame) {
	t.Helper()
	r, err := codec.NewReader(bytes.NewReader(read(t, path)), codec.Limits{})
	for ; !errors.Is(err, io.EOF); err = r.Next() {
		testkit.OK(t, err)
		m, err := raster.ReadAll(r)
		testkit.OK(t, err)
		frames = append(frames, frame{m, r.Metadata(), r.Bilevel()})
	}
	return frames
}

func TestEveryPageIsFilteredOrOneIsPicked(t *testing.T) {
	first, dpi := inFolder(t), codec.Metadata{Resolution: codec.Resolution{X: 300, Y: 300}}
	second := testkit.Scene(testkit.Rand(2), raster.Format{Width: 33, Height: 20, Channels: 1, Sample: raster.Uint16})
	pages := []frame{{Image: first, Metadata: dpi}, {Image: second, Metadata: dpi}, {Image: second}}
	writeFrames(t, "scan.tif", codec.TIFF, pages...)
	succeed(t, "blur scan.tif out.tif")
	got := readFrames(t, "out.tif")
	if len(got) != len(pages) {
		t.Fatalf("%d pages", len(got))
	}
	for i, page := range pages {
		testkit.OK(t, testkit.Same(got[i].Image, filtered(t, page.Image, filter.Gaussian{Sigma: 2})))
		if got[i].Resolution != page.Resolution {
			t.Errorf("page %d has resolution %v", i+1, got[i].Resolution)
		}
	}
	succeed(t, "blur --page 2 scan.tif out.png")
	expectFile(t, "out.png", got[1].Image)

	refuse(t, exitFailed, "--page", "blur", "scan.tif", "new.jpg")
	refuse(t, exitBadUsage, "lose its other pages", "blur", "--page", "2", "scan.tif", "./scan.tif")
	refuse(t, exitFailed, "--page", "sat", "scan.tif")
	refuse(t, exitFailed, "3 frames", "blur", "--mask", "scan.tif", "in.png", "new.png")
	refuse(t, exitBadUsage, "the file has 3", "blur", "--page", "4", "scan.tif", "new.png")
	refuse(t, exitFailed, "--max-pixels", "blur", "--max-pixels", "14000", "scan.tif", "new.tif")
}

func TestAnimationsKeepTheirDelays(t *testing.T) {
	m := inFolder(t)
	writeFrames(t, "film.png", codec.PNG, frame{Image: m, Metadata: codec.Metadata{Delay: 40 * time.Millisecond, Plays: 3}}, frame{Image: m, Metadata: codec.Metadata{Delay: time.Second, Plays: 3}})
	succeed(t, "gray film.png film.gif")
	succeed(t, "invert film.gif back.png")
	if got := readFrames(t, "back.png"); len(got) != 2 || got[0].Delay != 40*time.Millisecond || got[1].Delay != time.Second || got[0].Plays != 3 {
		t.Errorf("got %d frames, the first with %+v", len(got), got[0].Metadata)
	}
}

func TestOneBitStaysOneBitUnlessAFilterAddsGray(t *testing.T) {
	m := inFolder(t)
	succeed(t, "threshold --depth 1 in.png page.tif")
	expectFile(t, "page.tif", filtered(t, m, filter.Otsu{}))
	for chain, want := range map[string]bool{"median | open": true, "blur | threshold | invert": true, "blur": false, "erode shape=ball": false} {
		succeed(t, "run", chain, "page.tif", "out.png")
		if got := readFrames(t, "out.png")[0].bilevel; got != want {
			t.Errorf("%s: one bit is %v", chain, got)
		}
	}
	refuse(t, exitBadUsage, "--depth", "threshold", "--depth", "1", "in.png", "new.jpg")
}

func TestRegionsAndMasksFromFlags(t *testing.T) {
	m := inFolder(t)
	regions := []image.Rectangle{image.Rect(5, 6, 35, 46), image.Rect(20, 30, 70, 40)}
	r := gpuimg(t.Context(), bytes.NewReader(read(t, "in.png")), "pixelate", "--region", "5,6,30,40", "--region", "20,30,50,10", "-", "-")
	testkit.OK(t, os.WriteFile("out.png", []byte(r.stdout), 0o666))
	expectFile(t, "out.png", filtered(t, m, filter.Within{Filter: filter.Pixelate{Size: 16}, Regions: regions}))

	mask := filtered(t, m, filter.Otsu{})
	testkit.WriteFile(t, "mask.png", mask)
	succeed(t, "run blur --mask mask.png --feather 4 in.png out.png")
	expectFile(t, "out.png", filtered(t, m, filter.Within{Filter: filter.Gaussian{Sigma: 2}, Mask: mask, Feather: 4}))

	refuse(t, exitBadUsage, "--feather", "blur", "--feather", "3", "in.png", "new.png")
	refuse(t, exitBadUsage, "region", "fill", "--region", "500,0,9,9", "in.png", "new.png")
	refuse(t, exitBadUsage, "mask", "fill", "--mask", "", "in.png", "new.png")
}

func TestTransparencyGoesOnTheBackground(t *testing.T) {
	inFolder(t)
	empty := raster.New(raster.Format{Width: 16, Height: 16, Channels: 4, Sample: raster.Uint8, Alpha: raster.Straight})
	testkit.WriteFile(t, "clear.png", empty)
	for flags, want := range map[string][]byte{"": {255, 255, 255}, "--background #000": {0, 0, 0}} {
		succeed(t, "blur clear.png out.jpg "+flags)
		if got := testkit.ReadFile(t, "out.jpg").Pix[:3]; !bytes.Equal(got, want) {
			t.Errorf("%q gave %v", flags, got)
		}
	}
}

func TestTurningAndResizingKeepAFaxInProportion(t *testing.T) {
	m := inFolder(t)
	writeFrames(t, "fax.tif", codec.TIFF, frame{Image: m, Metadata: codec.Metadata{Resolution: codec.Resolution{X: 200, Y: 100}}})
	for chain, want := range map[string]codec.Resolution{
		"rotate | blur": {X: 100, Y: 200}, "rotate angle=180": {X: 200, Y: 100}, "resize scale=2": {X: 200, Y: 100}, "resize width=90 height=300": {X: 200, Y: 200},
	} {
		succeed(t, "run", chain, "fax.tif", "out.tif")
		if got := readFrames(t, "out.tif")[0].Resolution; got != want {
			t.Errorf("%s: got %v, want %v", chain, got, want)
		}
	}
	succeed(t, "rotate --angle 20 --color #f80 in.png out.png")
	if got := testkit.ReadFile(t, "out.png").Pix[:3]; !bytes.Equal(got, []byte{255, 136, 0}) {
		t.Errorf("the corner is %v", got)
	}
}
