// Package zigzag holds the order in which a JPEG file lists the coefficients of a block.
package zigzag

// Order gives the place of each coefficient in a block that is stored row by row.
var Order = [64]uint8{
	0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20, 13, 6, 7, 14, 21, 28,
	35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
}

// Transposed returns the same for a block that is stored column by column.
func Transposed() (places [64]uint8) {
	for k, place := range Order {
		places[k] = place%8*8 + place/8
	}
	return places
}
