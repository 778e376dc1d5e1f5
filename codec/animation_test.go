package codec_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

// movingSquare returns frames of few colours, which are clear round the square if they have alpha.
func movingSquare(channels int) (frames []*raster.Image) {
	for i := range 3 {
		frames = append(frames, testkit.Draw(pictureFormat(17, 9, channels, raster.Uint8), func(x, y, c int) float64 {
			if x/5 != i || y > 5 {
				return 0
			}
			return float64(255 - (3-c)*(7*x+y)/2)
		}))
	}
	return frames
}

func delayOf(frame int) time.Duration { return time.Duration(1+4000*frame) * 20 * time.Millisecond }

func animate(tb testing.TB, kind codec.Type, frames []*raster.Image, plays int) []byte {
	var file bytes.Buffer
	w, err := codec.NewWriter(&file, kind, frames[0].Format, codec.Options{Frames: len(frames), Metadata: codec.Metadata{Delay: delayOf(0), Plays: plays}})
	testkit.OK(tb, err)
	for i, m := range frames {
		if i > 0 {
			testkit.OK(tb, w.Next(m.Format, codec.Frame{Metadata: codec.Metadata{Delay: delayOf(i)}}))
		}
		testkit.OK(tb, w.WriteRows(m))
	}
	testkit.OK(tb, w.Close())
	return file.Bytes()
}

func TestAnimationsRoundTrip(t *testing.T) {
	for _, kind := range []codec.Type{codec.GIF, codec.PNG} {
		for plays := range 4 {
			want := movingSquare(3 + plays%2)
			got, metadata, err := shownFrames(animate(t, kind, want, plays), codec.Limits{})
			testkit.OK(t, err)
			for i, m := range want {
				testkit.OK(t, testkit.Same(got[i], m))
				if metadata[i].Delay != delayOf(i) || metadata[i].Plays != plays {
					t.Errorf("%v, frame %d of %d plays: got %v and %d", kind, i, plays, metadata[i].Delay, metadata[i].Plays)
				}
			}
		}
		m := movingSquare(3)[0]
		w, err := codec.NewWriter(io.Discard, kind, m.Format, codec.Options{Frames: 2})
		testkit.OK(t, err)
		testkit.OK(t, w.WriteRows(m))
		checkRefusal(t, "another size", w.Next(m.WithHeight(1), codec.Frame{}), fault.ErrUnsupported, "alike")
		checkRefusal(t, "closing", w.Close(), fault.ErrUnsupported, "alike")
	}
}

// patchyGIF has partial frames with every disposal.
func patchyGIF(tb testing.TB, seed uint64) []byte {
	rng, g := testkit.Rand(seed), &gif.GIF{Config: image.Config{Width: 8, Height: 8}}
	for i := range 5 {
		colours := color.Palette{color.White, color.RGBA{R: uint8(50 * i), A: 255}, color.RGBA{}}[:2+rng.IntN(2)]
		m := image.NewPaletted(image.Rect(rng.IntN(2)*i, rng.IntN(2)*i, 8-rng.IntN(2)*i/2, 8), colours)
		for at := range m.Pix {
			m.Pix[at] = uint8(rng.IntN(len(colours)))
		}
		g.Image, g.Delay, g.Disposal = append(g.Image, m), append(g.Delay, 1), append(g.Disposal, byte(rng.IntN(4)))
	}
	var file bytes.Buffer
	testkit.OK(tb, gif.EncodeAll(&file, g))
	return file.Bytes()
}

// checkLikeStandardGIF composes image/gif's frames with image/draw.
func checkLikeStandardGIF(t *testing.T, frames []*raster.Image, g *gif.GIF) {
	canvas := image.NewNRGBA(frames[0].Bounds())
	for i, m := range g.Image {
		before := slices.Clone(canvas.Pix)
		draw.Draw(canvas, m.Rect, m, m.Rect.Min, draw.Over)
		checkColours(t, "frame", frames[i], canvas)
		switch g.Disposal[i] {
		case gif.DisposalBackground:
			draw.Draw(canvas, m.Rect, image.Transparent, image.Point{}, draw.Src)
		case gif.DisposalPrevious:
			canvas.Pix = before
		}
	}
}

func TestGIFDisposal(t *testing.T) {
	for seed := range uint64(300) {
		file := patchyGIF(t, seed)
		frames, _, err := shownFrames(file, codec.Limits{})
		testkit.OK(t, err)
		g, err := gif.DecodeAll(bytes.NewReader(file))
		testkit.OK(t, err)
		checkLikeStandardGIF(t, frames, g)
	}
}

func TestSkippedFramesStillShow(t *testing.T) {
	for _, file := range [][]byte{patchyGIF(t, 1), animate(t, codec.PNG, movingSquare(4), 0)} {
		frames, _, err := shownFrames(file, codec.Limits{})
		testkit.OK(t, err)
		r, err := codec.NewReader(bytes.NewReader(file), codec.Limits{})
		testkit.OK(t, err)
		testkit.OK(t, r.Next())
		testkit.OK(t, r.Next())
		got, err := raster.ReadAll(r)
		testkit.OK(t, err)
		testkit.OK(t, testkit.Same(got, frames[2]))
	}
}

func TestGIFPalette(t *testing.T) {
	full := testkit.Draw(pictureFormat(256, 2, 3, raster.Uint8), func(x, _, c int) float64 { return float64(x * (2*c + 1) % 256) })
	got, _ := mustDecode(t, encode(t, codec.GIF, full, codec.Options{}))
	testkit.OK(t, testkit.Same(got, full))

	// A fixed palette of 6 levels a channel is off by about 20.
	m := photograph(pictureFormat(300, 200, 3, raster.Uint8))
	got, _ = mustDecode(t, encode(t, codec.GIF, m, codec.Options{}))
	var squares float64
	for i, v := range got.Clone().Pix {
		squares += math.Pow(float64(v)-float64(m.Pix[i]), 2)
	}
	if rms := math.Sqrt(squares / float64(len(m.Pix))); rms > 2.5 {
		t.Errorf("a photograph is off by %.2f levels", rms)
	}
}

// coveredAPNG has a default image that is no frame, then half-clear red, then a half-clear blue pixel over it.
func coveredAPNG() []byte {
	long := func(v uint32) []byte { return codec.TwoLongs(v, 0)[:4] }
	control := func(sequence, width, x uint32) []byte {
		return codec.NewChunk("fcTL", slices.Concat(long(sequence), codec.TwoLongs(width, 1), codec.TwoLongs(x, 0), []byte{0, 7, 0, 0, 0, 1}))
	}
	return slices.Concat(
		codec.PNGPreamble(pictureFormat(2, 1, 4, raster.Uint8), codec.Metadata{}),
		codec.NewChunk("acTL", codec.TwoLongs(2, 0)), codec.NewChunk("IDAT", deflated([]byte{0, 9, 9, 9, 255, 9, 9, 9, 255})),
		control(0, 2, 0), codec.NewChunk("fdAT", append(long(1), deflated([]byte{0, 255, 0, 0, 128, 255, 0, 0, 128})...)),
		control(2, 1, 1), codec.NewChunk("fdAT", append(long(3), deflated([]byte{0, 0, 0, 255, 128})...)),
		codec.NewChunk("IEND", nil),
	)
}

func TestAPNGBlendsAndSkipsItsDefaultImage(t *testing.T) {
	frames, metadata, err := shownFrames(coveredAPNG(), codec.Limits{})
	testkit.OK(t, err)
	if want := []byte{255, 0, 0, 128, 85, 0, 170, 192}; len(frames) != 2 || !bytes.Equal(frames[1].Pix, want) || metadata[1].Delay != 70*time.Millisecond {
		t.Errorf("got %d frames, the second %v for %v", len(frames), frames[1].Pix, metadata[1].Delay)
	}
	for _, count := range []byte{1, 3} {
		file := coveredAPNG()
		file[bytes.Index(file, []byte("acTL"))+7] = count
		_, _, err := shownFrames(mendChecksums(file), codec.Limits{})
		checkRefusal(t, "wrong count", err, fault.ErrCorrupt, "PNG")
	}
}

// padsPalette reports whether image/gif has added clear entries to reach a transparent index past the palette.
func padsPalette(m *image.Paletted) bool {
	first := slices.Index(m.Palette, color.Color(color.RGBA{}))
	return first >= 0 && slices.Contains(m.Palette[first+1:], color.Color(color.RGBA{}))
}

func FuzzGIF(f *testing.F) {
	seedWith(f, codec.GIF, "*/*.gif")
	f.Add(patchyGIF(f, 1))
	f.Fuzz(func(t *testing.T, file []byte) {
		if frames := fuzzedFrames(t, file); frames != nil {
			// image/gif lets one frame's disposal stand for later frames that state none.
			if g, err := gif.DecodeAll(bytes.NewReader(file)); err == nil && !slices.ContainsFunc(g.Image, padsPalette) {
				g.Image = g.Image[:min(len(g.Image), 2)]
				checkLikeStandardGIF(t, frames, g)
			}
		}
	})
}

func FuzzAPNG(f *testing.F) {
	f.Add(coveredAPNG())
	for channels := 1; channels <= 4; channels++ {
		f.Add(animate(f, codec.PNG, movingSquare(channels), 0))
	}
	f.Fuzz(func(t *testing.T, file []byte) { fuzzedFrames(t, mendChecksums(file)) })
}
