//go:build !noasm

package jpegenc

import "golang.org/x/sys/cpu"

func fastest() routines {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 {
		return routines{widenAVX2, separateAVX2, subsampleAVX2, transformAVX2, codeBMI2}
	}
	return plain()
}

func transformAVX2(dst []levels, src []block, of []*component) {
	columnsAVX2(src)
	rowsAVX2(dst, src, of)
}

//go:noescape
func widenAVX2(dst []block, pix []byte, stride int)

//go:noescape
func separateAVX2(dst []block, pix []byte, stride int)

//go:noescape
func subsampleAVX2(dst []block, pix []byte, stride int)

//go:noescape
func columnsAVX2(src []block)

//go:noescape
func rowsAVX2(dst []levels, src []block, of []*component)

//go:noescape
func codeBMI2(dst []byte, at *cursor, src []levels, of []*component, l *lookups)
