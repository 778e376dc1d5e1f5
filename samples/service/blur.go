package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/gpuimg/gpuimg/codec"
	"github.com/gpuimg/gpuimg/fault"
	"github.com/gpuimg/gpuimg/filter"
	"github.com/gpuimg/gpuimg/kernels"
	"github.com/gpuimg/gpuimg/sparse"
)

type limits struct {
	uploadBytes, pixels int64
	// atOnce requests are worked on, and others wait for up to patience.
	atOnce   int
	patience time.Duration
}

var errBusy = errors.New("too many requests at once; try again")

type service struct {
	limits
	dev   kernels.Device
	turns chan struct{}
}

// newHandler answers POST /blur?sigma=S, whose body is a PNG or JPEG file, with a file of the same type.
func newHandler(dev kernels.Device, l limits) http.Handler {
	s, mux := service{l, dev, make(chan struct{}, l.atOnce)}, http.NewServeMux()
	mux.HandleFunc("POST /blur", func(w http.ResponseWriter, r *http.Request) {
		if err := s.serve(w, r); err != nil {
			http.Error(w, err.Error(), statusOf(err))
		}
	})
	return mux
}

func (s service) serve(w http.ResponseWriter, r *http.Request) error {
	sigma, err := strconv.ParseFloat(r.URL.Query().Get("sigma"), 64)
	if err != nil || !(0 <= sigma && sigma <= sparse.MaxSigma) {
		return fmt.Errorf("%w: give sigma in the query, from 0 to %d", fault.ErrParameter, sparse.MaxSigma)
	}
	// The turn comes before the upload, so that it bounds memory too.
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-time.After(s.patience):
		return errBusy
	case <-r.Context().Done():
		return r.Context().Err()
	}
	upload, err := io.ReadAll(http.MaxBytesReader(w, r.Body, s.uploadBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return fmt.Errorf("%w: an upload may have %d bytes", fault.ErrTooLarge, s.uploadBytes)
	} else if err != nil {
		return fmt.Errorf("%w: the upload broke off", fault.ErrCorrupt)
	}
	result, err := s.blur(r.Context(), upload, sigma)
	if err == nil {
		_, _ = w.Write(result) // only a client that has gone can fail this
	}
	return err
}

func (s service) blur(ctx context.Context, upload []byte, sigma float64) ([]byte, error) {
	in, err := codec.NewReader(bytes.NewReader(upload), codec.Limits{MaxPixels: s.pixels})
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if in.Type() != codec.PNG && in.Type() != codec.JPEG || in.Frames() > 1 {
		return nil, fmt.Errorf("%w: send a still PNG or JPEG file", fault.ErrUnsupported)
	}
	prog, err := filter.Compile(s.dev, in.Layout(), filter.Gaussian{Sigma: sigma})
	if err != nil {
		return nil, err
	}
	defer prog.Close()
	// The result is held back, since a file may prove corrupt at its last byte.
	var result bytes.Buffer
	out, err := codec.NewWriter(&result, in.Type(), prog.Output(), codec.Options{Metadata: in.Metadata()})
	if err != nil {
		return nil, err
	}
	if err := prog.Stream(ctx, out, in); err != nil {
		_ = out.Close() // this ends its goroutines
		return nil, err
	}
	err = out.Close()
	return result.Bytes(), err
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, fault.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, fault.ErrUnsupported):
		return http.StatusUnsupportedMediaType
	case errors.Is(err, errBusy):
		return http.StatusTooManyRequests
	case errors.Is(err, fault.ErrParameter), errors.Is(err, fault.ErrCorrupt), errors.Is(err, context.Canceled):
		return http.StatusBadRequest
	}
	log.Println(err)
	return http.StatusInternalServerError
}
