package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

func pngChunk(kindAndBody string) string {
	b := append(binary.BigEndian.AppendUint32(nil, uint32(len(kindAndBody)-4)), kindAndBody...)
	return string(binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b[4:])))
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func TestInfoShowsTags(t *testing.T) {
	inFolder(t)
	const headerEnd = 33
	const xmp = `<r:Description xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:t="http://ns.adobe.com/tiff/1.0/"
		xmlns:e="http://ns.adobe.com/exif/1.0/" t:Orientation="6" t:Make="Acme Corp" t:Model="Acme One" e:GPSLatitude="1,2N"/>`
	plain := string(read(t, "in.png"))
	write(t, "tagged.png", plain[:headerEnd]+pngChunk("tEXtCopyright\x00Ann\x1b[2J")+pngChunk("tEXtCreation Time\x002024-05-06T07:08:09Z")+
		pngChunk("tEXtXML:com.adobe.xmp\x00"+xmp)+pngChunk("pHYs\x00\x00\x2e\x23\x00\x00\x17\x12\x01")+plain[headerEnd:])
	wantPhrases(t, succeed(t, "info tagged.png").stdout, "format: png", "pixels: 150x90, 3 channels, uint8", "orientation: 6, turned 90° clockwise",
		"150 x 300 dpi", "date: 2024-05-06T07:08:09+00:00", "camera: Acme One", `copyright: "Ann\x1b[2J"`, "GPS position: yes", "would drop: GPS position, XMP")
	succeed(t, "blur --sigma 1 tagged.png out.jpg")
	wantPhrases(t, succeed(t, "info --json out.jpg").stdout, `"width":150`, `"camera":"Acme One"`, `"gps":false,"dropped":[]`)
}

func TestInfoSummarisesFrames(t *testing.T) {
	for _, kind := range []codec.Type{codec.GIF, codec.PNG} {
		wantPhrases(t, gpuimg(t.Context(), threeFrames(t, kind), "info", "-").stdout, "frames 1-2: 3x2", "50 ms", "frame 3: 3x2", "200 ms", "plays: 2")
	}
}

func threeFrames(t *testing.T, kind codec.Type) *bytes.Buffer {
	m := raster.New(raster.Format{Width: 3, Height: 2, Channels: 3, Sample: raster.Uint8})
	lasting := func(ms time.Duration) codec.Metadata { return codec.Metadata{Delay: ms * time.Millisecond, Plays: 2} }
	var file bytes.Buffer
	w, err := codec.NewWriter(&file, kind, m.Format, codec.Options{Frames: 3, Metadata: lasting(50)})
	testkit.OK(t, err)
	for _, ms := range []time.Duration{50, 200} {
		testkit.OK(t, w.WriteRows(m))
		testkit.OK(t, w.Next(m.Format, codec.Frame{Metadata: lasting(ms)}))
	}
	testkit.OK(t, w.WriteRows(m))
	testkit.OK(t, w.Close())
	return &file
}

func TestInfoGoesOnPastBadFilesAndThePixelLimit(t *testing.T) {
	inFolder(t)
	// 65536x65536 at one bit, with enough bytes to be plausible but no valid rows.
	write(t, "vast.png", "\x89PNG\r\n\x1a\n"+pngChunk("IHDR\x00\x01\x00\x00\x00\x01\x00\x00\x01\x00\x00\x00\x00")+pngChunk("IDAT\x78\x01"+strings.Repeat("\xff", 1<<20)))
	write(t, "paper.pdf", "%PDF-1.7")
	r := gpuimg(t.Context(), nil, "info", "--json", "paper.pdf", "vast.png")
	var info fileInfo
	testkit.OK(t, json.Unmarshal([]byte(r.stdout), &info))
	if r.status != exitFailed || info.File != "vast.png" || info.Frames[0].Width != 65536 {
		t.Errorf("got %+v", r)
	}
	wantPhrases(t, r.stderr, "paper.pdf: unsupported: cannot read PDF", "1 of 2 files")
	refuse(t, exitFailed, "missing.png", "info", "missing.png")
	refuse(t, exitBadUsage, "needs IN", "info")
}
