package allot

// #include <allot/c/allot.h>
import "C"

import (
	"errors"
	"unsafe"
)

// ErrClosed is returned for a Cluster that has been closed.
var ErrClosed = errors.New("allot: the cluster is closed")

// Code is the kind of an Error. Test for one with errors.Is(err, allot.NotFound).
type Code int

const (
	Invalid       Code = C.ALLOT_INVALID
	NotFound      Code = C.ALLOT_NOT_FOUND
	AlreadyExists Code = C.ALLOT_ALREADY_EXISTS
	WrongState    Code = C.ALLOT_WRONG_STATE
	Limit         Code = C.ALLOT_LIMIT
	Broken        Code = C.ALLOT_BROKEN // Memory ran out: the cluster can only be closed.
)

var codeWords = map[Code]string{Invalid: "invalid", NotFound: "not found", AlreadyExists: "already exists",
	WrongState: "wrong state", Limit: "past a limit", Broken: "broken"}

func (c Code) Error() string { return "allot: " + codeWords[c] }

// Error is a refusal, after which nothing has changed but, for Apply and Erase, the clock.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return "allot: " + e.Message }
func (e *Error) Unwrap() error { return e.Code }

func takeError(plain *C.allot_error) error {
	if plain == nil {
		return nil
	}
	defer C.allot_free(unsafe.Pointer(plain))
	return &Error{Code: Code(plain.code), Message: C.GoString(plain.message)}
}
