package cuda

import "os"

// Tuning is temporary.
var Tuning = map[string]int{}

func tune(name string, value int) int {
	if v, ok := Tuning[name]; ok {
		return v
	}
	return value
}

func tuneImage(family string, image []byte) []byte {
	if b, err := os.ReadFile(os.Getenv("FATBINS") + "/" + family + ".fatbin"); err == nil {
		return b
	}
	return image
}
