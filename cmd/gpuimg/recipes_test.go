package main

import (
	"bytes"
	"image"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/internal/slow"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// shellWords splits a command line whose only quotes are single ones round whole words.
func shellWords(line string) []string {
	words := regexp.MustCompile(`'[^']*'|\S+`).FindAllString(line, -1)
	for i := range words {
		words[i] = strings.Trim(words[i], "'")
	}
	return words
}

// spotOnSlope is a light disk, of radius 20 round (100, 100), on a background that rises gently to the right.
func spotOnSlope(channels int, sample raster.Sample) *raster.Image {
	return testkit.Draw(raster.Format{Width: 800, Height: 480, Channels: channels, Sample: sample}, func(x, y, _ int) float64 {
		if math.Hypot(float64(x-100), float64(y-100)) <= 20 {
			return sample.White()
		}
		return 40 + float64(x)/20
	})
}

func TestTheRecipesWorkAsWritten(t *testing.T) {
	recipes := regexp.MustCompile(`(?m)^    gpuimg (.*)$`).FindAllStringSubmatch(string(read(t, "../../docs/recipes.md")), -1)
	t.Chdir(t.TempDir())
	gray, deep := spotOnSlope(1, raster.Uint8), spotOnSlope(1, raster.Uint16)
	testkit.OK(t, os.MkdirAll("scans/1999", 0o777))
	writeFrames(t, "photo.jpg", codec.JPEG, frame{Image: spotOnSlope(3, raster.Uint8)})
	writeFrames(t, "scans/1999/letter.tif", codec.TIFF, frame{Image: gray}, frame{Image: deep})
	writeFrames(t, "glyph.png", codec.PNG, frame{Image: gray})
	writeFrames(t, "stack.tif", codec.TIFF, frame{Image: deep}, frame{Image: deep})
	writeFrames(t, "huge.tif", codec.TIFF, frame{Image: gray})
	for _, recipe := range recipes {
		args := shellWords(recipe[1])
		if i := slices.Index(args, "<"); i < 0 {
			succeed(t, "", args...)
		} else {
			write(t, args[i+3], gpuimg(t.Context(), bytes.NewReader(read(t, args[i+1])), args[:i]...).stdout)
		}
	}
	for _, c := range []struct {
		file      string
		frames    int
		at        image.Point
		low, high float64
	}{
		{"redacted.jpg", 1, image.Pt(600, 430), 0, 2}, {"redacted.jpg", 1, image.Pt(100, 100), 250, 255},
		{"bilevel/1999/letter.tif", 2, image.Pt(100, 100), 255, 255}, {"bilevel/1999/letter.tif", 2, image.Pt(125, 100), 0, 0},
		{"field.png", 1, image.Pt(16, 16), 180, 220}, {"field.png", 1, image.Pt(60, 40), 0, 0},
		{"flat.tif", 2, image.Pt(100, 100), 65000, 65535}, {"flat.tif", 2, image.Pt(600, 300), 0, 1},
		{"distance.tif", 1, image.Pt(100, 100), 18, 21},
	} {
		frames := readFrames(t, c.file)
		if v := slow.Pixel(slow.Float64(frames[len(frames)-1].Image), c.at.X, c.at.Y)[0]; len(frames) != c.frames || v < c.low || v > c.high {
			t.Errorf("%s has %d frames and %g at %v, want %d and %g to %g", c.file, len(frames), v, c.at, c.frames, c.low, c.high)
		}
	}
}
