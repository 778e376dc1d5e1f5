//go:build !(amd64 || arm64) || noasm

package scanline

func applyVector(_ Filter, _, _, _ []byte, _ int) (done int) { return 0 }

func undoVector(_ Filter, _, _, _ []byte, _ int) (done int) { return 0 }

func sumsVector([]byte) (sum, weighted uint32, done int) { return 0, 0, 0 }
