package codec_test

import (
	"bufio"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
)

func countsAsImage(head string) bool {
	return codec.RecognizesImage(bufio.NewReader(strings.NewReader(head)))
}

func TestOtherFormatsAreNamed(t *testing.T) {
	const box = "\x00\x00\x00\x18ftyp"
	for picture, heads := range map[bool]map[string]string{
		true: {
			"HEIC": box + "heic", "AVIF": box + "mif1\x00\x00\x00\x00avif", "CR3": box + "crx ", "JPEG XL": "\xff\x0a\xfa",
			"JPEG 2000": "\x00\x00\x00\x0cjP  \r\n", "RAF": "FUJIFILMCCD-RAW 0201", "ORF": "IIRO\x08\x00\x00\x00", "RW2": "IIU\x00\x18",
			"PSD": "8BPS\x00\x01", "EXR": "\x76\x2f\x31\x01", "DICOM": strings.Repeat("\n", 128) + "DICM", "FITS": "SIMPLE  =   T",
		},
		false: {
			"PDF": "%PDF-1.7", "MP4": box + "isom\x00\x00\x02\x00isomavc1", "MOV": box + "qt  ", "ZIP": "PK\x03\x04", "WebM": "\x1a\x45\xdf\xa3",
			"SVG": "<?xml version=\"1.0\"?>\n<!-- é -->\n<svg width=\"1\">", "AVI": "RIFF\n\xff..AVI ",
		},
	} {
		for name, head := range heads {
			checkRefusal(t, name, decodeError([]byte(head), codec.Limits{}), fault.ErrUnsupported, name)
			if countsAsImage(head) != picture {
				t.Errorf("%s counts as an image: %t", name, !picture)
			}
		}
	}
	if !countsAsImage(codec.PNGMagic) || countsAsImage("") || countsAsImage("notes") {
		t.Error("only the PNG should count as an image")
	}
}
