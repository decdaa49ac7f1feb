package allot

// #include <stdlib.h>
import "C"

import (
	"strings"
	"unsafe"
)

// arena is C memory for the arguments of one call: C may not be given Go memory that holds pointers.
type arena struct {
	blocks [][]byte
	used   int // Of the last block.
	hasNul bool
}

// take returns zeroed memory, as the garbage collector looks at what a pointer field held before it is set.
func (a *arena) take(size int) unsafe.Pointer {
	size = (size + 7) &^ 7
	if len(a.blocks) == 0 || a.used+size > len(a.blocks[len(a.blocks)-1]) {
		length := size + 4096
		a.blocks, a.used = append(a.blocks, unsafe.Slice((*byte)(C.malloc(C.size_t(length))), length)), 0
	}
	bytes := a.blocks[len(a.blocks)-1][a.used : a.used+size]
	a.used += size
	for i := range bytes {
		bytes[i] = 0
	}
	return unsafe.Pointer(&bytes[0])
}

func alloc[T any](a *arena, count int) []T {
	if count == 0 {
		return nil
	}
	var item T
	return unsafe.Slice((*T)(a.take(count*int(unsafe.Sizeof(item)))), count)
}

func span[T any](items []T) (*T, C.size_t) {
	if len(items) == 0 {
		return nil, 0
	}
	return &items[0], C.size_t(len(items))
}

func (a *arena) text(text string) *C.char {
	if text == "" {
		return nil
	}
	a.hasNul = a.hasNul || strings.IndexByte(text, 0) >= 0
	bytes := alloc[byte](a, len(text)+1)
	copy(bytes, text)
	return (*C.char)(unsafe.Pointer(&bytes[0]))
}

// reset keeps one block for the next call.
func (a *arena) reset() {
	if len(a.blocks) > 1 {
		a.free()
	}
	a.used, a.hasNul = 0, false
}

func (a *arena) free() {
	for _, block := range a.blocks {
		C.free(unsafe.Pointer(&block[0]))
	}
	a.blocks = nil
}
