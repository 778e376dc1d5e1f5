package main

import (
	"bytes"
	"context"
	"image"
	"image/gif"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gpuimg/gpuimg/internal/testkit"
	"github.com/gpuimg/gpuimg/kernels/cpu"
)

type answer struct {
	status    int
	mediaType string
	body      []byte
}

func post(ctx context.Context, server *httptest.Server, sigma string, upload io.Reader) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/blur?sigma="+sigma, upload)
	if err != nil {
		return answer{}, err
	}
	response, err := server.Client().Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header.Get("Content-Type"), body}, err
}

func TestRefusals(t *testing.T) {
	server := httptest.NewServer(newHandler(cpu.New(cpu.Options{}), limits{uploadBytes: 4096, pixels: 10_000, atOnce: 1, patience: time.Minute}))
	defer server.Close()
	var good, large, other bytes.Buffer
	testkit.OK(t, png.Encode(&good, image.NewGray(image.Rect(0, 0, 100, 100))))
	testkit.OK(t, png.Encode(&large, image.NewGray(image.Rect(0, 0, 101, 100))))
	testkit.OK(t, gif.Encode(&other, image.NewGray(image.Rect(0, 0, 9, 9)), nil))
	for _, c := range []struct {
		sigma  string
		upload []byte
		status int
		says   string
	}{
		{"", good.Bytes(), 400, "sigma"}, {"NaN", good.Bytes(), 400, "sigma"}, {"-1", good.Bytes(), 400, "sigma"}, {"1e18", good.Bytes(), 400, "sigma"},
		{"2", good.Bytes()[:good.Len()-20], 400, "corrupt"}, {"2", make([]byte, 4097), 413, "4096 bytes"}, {"2", large.Bytes(), 413, "pixel limit"},
		{"2", []byte("words"), 400, "not a png"}, {"2", other.Bytes(), 415, "PNG or JPEG"}, {"10000", good.Bytes(), 200, "PNG"},
	} {
		a, err := post(t.Context(), server, c.sigma, bytes.NewReader(c.upload))
		if err != nil || a.status != c.status || !strings.Contains(string(a.body), c.says) {
			t.Errorf("got %d, %q and %v; want %d and %q", a.status, a.body, err, c.status, c.says)
		}
	}
}

func TestARequestPastTheLimitIsTurnedAway(t *testing.T) {
	handler := newHandler(cpu.New(cpu.Options{}), limits{uploadBytes: 4096, pixels: 1, atOnce: 1, patience: 50 * time.Millisecond})
	status := func(upload io.Reader) int {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/blur?sigma=1", upload))
		return w.Code
	}
	stalled, feed := io.Pipe()
	first := make(chan int)
	go func() { first <- status(stalled) }()
	_, err := feed.Write([]byte{0}) // once this is read, the request has the only turn
	testkit.OK(t, err)
	second := status(strings.NewReader("words"))
	feed.CloseWithError(io.ErrUnexpectedEOF)
	if got := [...]int{<-first, second, status(strings.NewReader("words"))}; got != [...]int{400, 429, 400} {
		t.Errorf("a broken upload, a request beside it and one after it got %v", got)
	}
}
