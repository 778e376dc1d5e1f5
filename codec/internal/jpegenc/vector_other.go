//go:build !amd64 || noasm

package jpegenc

func fastest() routines { return plain() }
