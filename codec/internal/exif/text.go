package exif

import (
	"bytes"
	"encoding/hex"
	"io"
	"strings"

	"github.com/klauspost/compress/zlib"
)

var keywords = map[string]Tag{"Author": Artist, "Copyright": Copyright, "Description": Description, "Creation Time": taken}

// TakeText reads the body of a PNG chunk of kind tEXt, zTXt or iTXt. If that holds an EXIF block, it returns the block.
func (s *Set) TakeText(kind string, body []byte) (block []byte) {
	keyword, body, _ := bytes.Cut(body, []byte{0})
	if t, ok := keywords[string(keyword)]; ok {
		s.putProperty(t, string(s.unpack(kind, body)), fromText)
		return nil
	}
	switch string(keyword) {
	case "XML:com.adobe.xmp":
		s.parseXMP(s.unpack(kind, body))
	case "Raw profile type xmp":
		s.parseXMP(rawProfile(s.unpack(kind, body)))
	case "Raw profile type iptc", "Raw profile type 8bim":
		profile := rawProfile(s.unpack(kind, body))
		s.TakeResources(profile)
		s.takeIPTC(profile)
	case "Raw profile type exif", "Raw profile type APP1":
		return rawProfile(s.unpack(kind, body))
	default:
		s.Drop("other text")
	}
	return nil
}

// unpack returns the text that follows a keyword, or nil if it does not inflate.
func (s *Set) unpack(kind string, body []byte) []byte {
	packed := kind == "zTXt"
	switch {
	case packed && len(body) > 0:
		body = body[1:]
	case kind == "iTXt" && len(body) > 2:
		parts := bytes.SplitN(body[2:], []byte{0}, 3) // language, translated keyword, text
		packed, body = body[0] != 0, parts[len(parts)-1]
	}
	if !packed {
		return s.spend(body)
	}
	z, err := zlib.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil
	}
	text, err := io.ReadAll(io.LimitReader(z, int64(maxTextBytes-s.textBytes)+1))
	if text = s.spend(text); err != nil {
		return nil
	}
	return text
}

// rawProfile decodes ImageMagick's form of a block: its name, its length, and lines of hexadecimal.
func rawProfile(text []byte) []byte {
	words := strings.Fields(string(text))
	block, _ := hex.DecodeString(strings.Join(words[min(len(words), 2):], "")) // what precedes damage is still of use
	return block
}
