package codec_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/codec/internal/ifd"
	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/raster"
)

const (
	unfiltered = "the unfiltered picture"
	xmpPrefix  = "http://ns.adobe.com/xap/1.0/\x00"
	app2       = 0xe2
	app13      = 0xed
)

var taggedTypes = []codec.Type{codec.JPEG, codec.PNG, codec.TIFF, codec.WebP}

var cameraTags = codec.Tags{
	Date: "2024-05-06T07:08:09+02:00", Camera: "Acme One", Lens: "Wide 4", Artist: "Zoë", Copyright: "Ann; Bob", Description: "A harbour",
	Exposure: 4 * time.Millisecond, FNumber: 2.8, FocalLength: 35, ISO: 200, HasLocation: true, Orientation: 6,
}

// cameraEXIF states cameraTags, beside a maker note, a pixel width and a thumbnail.
func cameraEXIF(l ifd.Layout) []byte {
	fields := []ifd.Field{
		ifd.Text(0x10e, "A harbour\x00"+unfiltered), ifd.Text(0x10f, "Acme"), ifd.Text(0x110, "One"), ifd.Integers(0x112, ifd.Short, 6),
		ifd.Text(0x13b, "Zoë"), ifd.Text(0x8298, "Ann\x00Bob"),
		{Tag: 0x8769, Sub: []ifd.Field{
			ifd.Ratio(0x829a, 0.004), ifd.Ratio(0x829d, 2.8), ifd.Integers(0x8827, ifd.Long, 200), ifd.Text(0x9003, "2024:05:06 07:08:09"),
			ifd.Text(0x9011, "+02:00"), ifd.Integers(0x920a, ifd.Short, 35), ifd.Text(0x927c, unfiltered), ifd.Integers(0xa002, ifd.Long, 21), ifd.Text(0xa434, "Wide 4"),
		}},
		{Tag: 0x8825, Sub: []ifd.Field{ifd.Text(1, "N"), ifd.Integers(2, ifd.Rational, 51, 1, 30, 1, 0, 1)}},
	}
	end := int64(len(l.Block(fields)))
	return slices.Concat(l.Header(8), l.Encode(fields, 8, end), l.Encode([]ifd.Field{ifd.Text(0x201, unfiltered)}, end, 0))
}

func xmpPacket(attributes, elements string) []byte {
	return []byte(`<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
	<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description/>
	<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
	xmlns:ps="http://ns.adobe.com/photoshop/1.0/" ` + attributes + ">" + elements + "</rdf:Description></rdf:RDF></x:xmpmeta>")
}

func withXMP(file, packet []byte) []byte {
	return withSegment(file, app1, append([]byte(xmpPrefix), packet...))
}

var creditsXMP = xmpPacket(`ps:DateCreated="2020-01-02T03:04:05.6-08:00"`,
	`<dc:source><rdf:Description tiff:Orientation="3"><dc:rights>another picture's</dc:rights></rdf:Description></dc:source>
	<dc:creator><rdf:Seq><rdf:li>Zoë</rdf:li><rdf:li>Bob</rdf:li></rdf:Seq></dc:creator>
	<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© Ann</rdf:li><rdf:li xml:lang="de">Anna</rdf:li></rdf:Alt></dc:rights>`)

func creditsIPTC() []byte {
	var records []byte
	for _, r := range []string{"\x50Zo\xeb", "\x50Bob", "\x74© Ann", "\x3720200102", "\x3c030405-0800"} {
		records = append(append(records, 0x1c, 2, r[0], 0, byte(len(r)-1)), r[1:]...)
	}
	const oddThumbnail = "8BIM\x04\x0c\x02ab\x00\x00\x00\x00\x01x\x00"
	return append(binary.BigEndian.AppendUint32([]byte(oddThumbnail+"8BIM\x04\x04\x00\x00"), uint32(len(records))), records...)
}

// phoneJPEG has copies of its picture in every place where phones put them, and XMP ahead of EXIF.
func phoneJPEG(t *testing.T, l ifd.Layout, icc []byte) []byte {
	file := sample(t, codec.JPEG, 3, codec.Metadata{ICC: icc, Resolution: codec.Resolution{X: 300, Y: 150}})
	file = withSegment(file, app2, []byte("MPF\x00"+unfiltered))
	file = withSegment(file, app1, []byte("http://ns.adobe.com/xmp/extension/\x00"+unfiltered))
	file = withSegment(file, app1, append([]byte(exifPrefix), cameraEXIF(l)...))
	return append(withXMP(file, xmpPacket(`tiff:Orientation="3" ps:DateCreated="1999-01-01T00:00Z" ps:Depth="`+unfiltered+`"`, "")), unfiltered...)
}

func TestTagsCrossEveryPairOfFormats(t *testing.T) {
	icc := profile("RGB ", 70000)
	for _, l := range []ifd.Layout{{}, {BigEndian: true}} {
		upright, phone := mustDecode(t, phoneJPEG(t, l, icc))
		if got := phone.Tags(); got != cameraTags || upright.Width != 13 || len(phone.Dropped()) != 5 {
			t.Fatalf("got %v with %+v, dropping %q", upright.Format, got, phone.Dropped())
		}
		for _, from := range taggedTypes {
			first := encode(t, from, upright, codec.Options{Metadata: phone, KeepLocation: true})
			m, metadata := mustDecode(t, first)
			for _, to := range taggedTypes {
				for _, located := range []bool{false, true} {
					second := encode(t, to, m, codec.Options{Metadata: metadata, KeepLocation: located})
					again, got := mustDecode(t, second)
					want := cameraTags
					want.Orientation, want.HasLocation = 0, located
					if got.Tags() != want || again.Width != 13 || !bytes.Equal(got.ICC, icc) || got.Resolution != (codec.Resolution{X: 150, Y: 300}) {
						t.Errorf("%v to %v: got %v at %v with %+v", from, to, again.Format, got.Resolution, got.Tags())
					}
					if bytes.Contains(slices.Concat(first, second), []byte(unfiltered)) || got.Dropped() != nil {
						t.Errorf("%v to %v: more than tags is copied: %q", from, to, got.Dropped())
					}
				}
			}
		}
	}
}

func TestNoFormatPutsAProfileOnAnotherColourSpace(t *testing.T) {
	for _, kind := range taggedTypes {
		for channels, space := range map[int]string{1: "RGB ", 3: "GRAY", 4: "CMYK"} {
			if plain := sample(t, kind, channels, codec.Metadata{}); !bytes.Equal(sample(t, kind, channels, codec.Metadata{ICC: profile(space, 200)}), plain) {
				t.Errorf("%v: a %s profile is written on %d channels", kind, space, channels)
			}
		}
	}
}

func TestCreditsOutsideEXIFBecomeTags(t *testing.T) {
	jpg, png := sample(t, codec.JPEG, 3, codec.Metadata{}), sample(t, codec.PNG, 3, codec.Metadata{})
	text := withChunk(png, "tEXt", []byte("Author\x00Zo\xeb; Bob"))
	text = withChunk(text, "zTXt", append([]byte("Creation Time\x00\x00"), deflated([]byte("Thu, 2 Jan 2020 03:04:05 -0800"))...))
	want := codec.Tags{Date: "2020-01-02T03:04:05-08:00", Artist: "Zoë; Bob", Copyright: "© Ann"}
	for name, file := range map[string][]byte{
		"JPEG XMP":    withXMP(jpg, creditsXMP),
		"JPEG IPTC":   withSegment(jpg, app13, append([]byte("Photoshop 3.0\x00"), creditsIPTC()...)),
		"PNG XMP":     withChunk(png, "iTXt", append([]byte("XML:com.adobe.xmp\x00\x01\x00\x00\x00"), deflated(creditsXMP)...)),
		"PNG text":    withChunk(text, "iTXt", []byte("Copyright\x00\x00\x00en\x00Rights\x00© Ann")),
		"ImageMagick": withChunk(png, "tEXt", fmt.Appendf(nil, "Raw profile type iptc\x00\niptc\n  99\n%x\n", creditsIPTC())),
	} {
		m, metadata := mustDecode(t, file)
		if _, got := mustDecode(t, encode(t, codec.JPEG, m, codec.Options{Metadata: metadata})); got.Tags() != want || m.Width != 21 {
			t.Errorf("%s: got %v with %+v", name, m.Format, got.Tags())
		}
	}
}

func TestOrientationInXMPAlone(t *testing.T) {
	file := sample(t, codec.JPEG, 3, codec.Metadata{})
	for o := range uint16(10) {
		want, _ := mustDecode(t, withEXIF(codec.JPEG, file, exifData(o, false)))
		for _, packet := range [][]byte{xmpPacket(fmt.Sprintf(`tiff:Orientation="%d"`, o), ""), xmpPacket("", fmt.Sprintf("<tiff:Orientation>%d</tiff:Orientation>", o))} {
			got, _ := mustDecode(t, withXMP(withEXIF(codec.JPEG, file, exifData(0, false)), packet))
			testkit.OK(t, testkit.Same(got, want))
		}
	}
}

func TestTextIsBounded(t *testing.T) {
	file := sample(t, codec.PNG, 3, codec.Metadata{})
	for _, keyword := range []string{"Author", "Copyright", "Description"} {
		file = withChunk(file, "zTXt", append([]byte(keyword+"\x00\x00"), deflated([]byte("x"+strings.Repeat("é", 1<<16)))...))
	}
	m, metadata := mustDecode(t, file)
	if _, got := mustDecode(t, encode(t, codec.JPEG, m, codec.Options{Metadata: metadata})); got.Tags().Copyright != "x"+strings.Repeat("é", 7999) {
		t.Errorf("got %d bytes of copyright", len(got.Tags().Copyright))
	}
	file = withChunk(file, "zTXt", append([]byte("XML:com.adobe.xmp\x00\x00"), deflated(make([]byte, 5<<20))...))
	if _, got := mustDecode(t, file); got.Tags().Copyright != "" || !slices.Contains(got.Dropped(), "text past the size limit") {
		t.Errorf("text past the limit is read, or not reported in %q", got.Dropped())
	}
}

func TestDescriptionOfLayoutIsDropped(t *testing.T) {
	block := ifd.Layout{}.Block([]ifd.Field{ifd.Text(0x10e, "ImageJ=1.53\nimages=9")})
	if _, got := mustDecode(t, withEXIF(codec.PNG, sample(t, codec.PNG, 1, codec.Metadata{}), block)); got.Tags().Description != "" {
		t.Errorf("got %q", got.Tags().Description)
	}
}

const pillowTags = `
from PIL import Image, ImageCms, ImageOps
def save(path, orientation):
    e = Image.Exif()
    e[0x112], e[0x10f], e[0x8298] = orientation, 'Acme', 'Ann'
    e[0x8769], e[0x8825] = {0x9003: '2024:05:06 07:08:09', 0xa002: 21}, {1: 'N', 2: (51.0, 30.0, 0.0)}
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile('sRGB')).tobytes()
    Image.fromarray(raw[..., 0]).convert('RGB').save(path, exif=e.tobytes(), icc_profile=icc, lossless=True, quality=100)
    return [[0]]
def faults(before, after, located):
    old, new = Image.open(before), Image.open(after)
    e = new.getexif()
    photo, gps = e.get_ifd(0x8769), e.get_ifd(0x8825)
    upright = np.asarray(ImageOps.exif_transpose(old).convert('RGB'), int)
    return [[
        np.abs(upright - np.asarray(new.convert('RGB'))).max() > 6, 0x112 in e, e[0x10f] != 'Acme', e[0x8298] != 'Ann',
        photo[0x9003] != '2024:05:06 07:08:09', 0xa002 in photo, new.info['icc_profile'] != old.info['icc_profile'],
        gps != ({1: 'N', 2: (51, 30, 0)} if located else {})]]
`

func TestTagsAgreeWithPillow(t *testing.T) {
	dir, m := t.TempDir(), photograph(pictureFormat(21, 13, 1, raster.Uint8))
	var saves, checks []testkit.Question
	var paths []string
	for _, from := range taggedTypes {
		for o := 1; o <= 8; o++ {
			paths = append(paths, filepath.Join(dir, fmt.Sprint(o, from.Extension())))
			saves = append(saves, testkit.Question{Image: m, Expression: fmt.Sprintf("save(%q, %d)", paths[len(paths)-1], o)})
		}
	}
	testkit.AskPython(t, pillowTags, saves)
	for i, path := range paths {
		file, err := os.ReadFile(path)
		testkit.OK(t, err)
		upright, metadata := mustDecode(t, file)
		if name := metadata.ProfileName(); !strings.Contains(name, "sRGB") {
			t.Errorf("%s: the profile is named %q", path, name)
		}
		for _, to := range taggedTypes {
			out := path + to.Extension()
			testkit.OK(t, os.WriteFile(out, encode(t, to, upright, codec.Options{Metadata: metadata, Quality: 100, KeepLocation: i%2 == 1}), 0o600))
			checks = append(checks, testkit.Question{Image: m, Expression: fmt.Sprintf("faults(%q, %q, %d)", path, out, i%2)})
		}
	}
	for i, faults := range testkit.AskPython(t, pillowTags, checks) {
		if testkit.Largest(faults) != 0 {
			t.Errorf("%s = %v", checks[i].Expression, raster.Samples[float64](faults, 0))
		}
	}
}

// FuzzMetadata gives any bytes to each parser of metadata, and wants what it finds to survive in JPEG.
func FuzzMetadata(f *testing.F) {
	for _, data := range [][]byte{
		exifData(6, true), cameraEXIF(ifd.Layout{}), creditsXMP, creditsIPTC(),
		append([]byte("Creation Time\x00\x00"), deflated([]byte("2020-01-02"))...), []byte("Author\x00\x00\x00\x00\x00Ann"),
		append(make([]byte, 131), "\x01desc\x00\x00\x00\x90\x00\x00\x00\x20mluc"...),
	} {
		f.Add(data)
	}
	plain := encode(f, codec.PNG, raster.New(pictureFormat(3, 2, 3, raster.Uint8)), codec.Options{})
	f.Fuzz(func(t *testing.T, data []byte) {
		file := withChunk(withChunk(withChunk(plain, "eXIf", data), "zTXt", data), "iTXt", data)
		file = withChunk(file, "tEXt", fmt.Appendf(nil, "Raw profile type iptc\x00iptc 0 %x", data))
		m, metadata := mustDecode(t, withChunk(file, "tEXt", append([]byte("XML:com.adobe.xmp\x00"), data...)))
		_, again := mustDecode(t, encode(t, codec.JPEG, m, codec.Options{Metadata: metadata, Threads: 1}))
		want := metadata.Tags()
		want.Orientation, want.HasLocation = 0, false
		if got := again.Tags(); got != want || m.Pixels() != 6 || len(codec.Metadata{ICC: data}.ProfileName()) > 2*len(data) {
			t.Errorf("%+v came back as %+v", want, got)
		}
	})
}
