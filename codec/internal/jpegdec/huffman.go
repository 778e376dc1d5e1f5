package jpegdec

const (
	classDC, classAC = 0, 1
	tableSlots       = 4
	maxCodeBits      = 16
	maxSymbols       = 256
	lookupBits       = 11
	// longSpan is how many 16-bit values can start with a code of more than lookupBits.
	longSpan = maxSymbols << (maxCodeBits - lookupBits - 1)
	// endStep moves so far that the end of a block can be told from a run that overshoots it.
	endStep = 2 * blockSize
	// zeroRun is the run of the symbol that stands for 16 zeros.
	zeroRun = 15
)

var errCode = corrupt("has a damaged or missing Huffman table")

// code is a Huffman code. Its table is built when a scan uses it, so that definitions alone cost little.
type code struct {
	definition []byte // the number of codes of each length, then the symbols
	table      *table
}

// table decodes by looking up the next bits. The assembly knows its layout.
type table struct {
	// whole holds value<<16 | step<<8 | bits where a code and its value fit in lookupBits, and 0
	// elsewhere. The step leads from one coefficient of a sequential scan to the next.
	whole [1 << lookupBits]int32
	// short and long hold length<<8 | symbol, or 0 for no code. long is indexed by 16 bits less firstLong.
	short     [1 << lookupBits]uint16
	firstLong uint64
	long      [longSpan + 1]uint16
}

func (c *code) build(class int) (*table, error) {
	if c.table != nil {
		return c.table, nil
	}
	if c.definition == nil {
		return nil, errCode
	}
	t, symbols, next := new(table), c.definition[maxCodeBits:], 0
	for i, count := range c.definition[:maxCodeBits] {
		length := i + 1
		for _, symbol := range symbols[:count] {
			end := next + 1<<(maxCodeBits-length)
			if end > 1<<maxCodeBits || class == classDC && symbol > 15 {
				return nil, errCode
			}
			t.add(class, next, end, length, symbol)
			next = end
		}
		if symbols = symbols[count:]; length == lookupBits {
			t.firstLong = uint64(next)
		}
	}
	c.table = t
	return t, nil
}

// add enters the code that the 16-bit values from first to end start with.
func (t *table) add(class, first, end, length int, symbol byte) {
	entry := uint16(length)<<8 | uint16(symbol)
	if length > lookupBits {
		for i := first; i < end; i++ {
			t.long[i-int(t.firstLong)] = entry
		}
		return
	}
	run, size := int32(symbol>>4), uint(symbol&15)
	step, bits := run+1, uint(length)+size
	if class == classAC && size == 0 && run != zeroRun {
		step = endStep
	}
	for i := first >> (maxCodeBits - lookupBits); i < end>>(maxCodeBits-lookupBits); i++ {
		if t.short[i] = entry; bits <= lookupBits {
			t.whole[i] = int32(extend(uint64(i)<<(64-lookupBits+length), size))<<16 | step<<8 | int32(bits)
		}
	}
}

// find returns the entry for the code at the top of window.
func (t *table) find(window uint64) uint16 {
	if entry := t.short[window>>(64-lookupBits)]; entry != 0 {
		return entry
	}
	return t.long[min(window>>(64-maxCodeBits)-t.firstLong, longSpan)]
}

// extend returns the signed number in the top size bits of window. A negative one is stored complemented.
func extend(window uint64, size uint) int16 {
	negative := ^(int64(window) >> 63)
	return int16(int64((window^uint64(negative))>>1>>((63-size)&63)) ^ negative - negative)
}
