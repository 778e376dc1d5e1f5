// Command service blurs images over HTTP, on the CPU or the GPU, whichever is
// quicker for each. It has no authentication, so by default it listens on loopback.
//
//	go run ./samples/service &
//	curl --data-binary @in.jpg -o out.jpg 'http://127.0.0.1:8080/blur?sigma=4'
package main

import (
	"flag"
	"log"
	"net/http"
	"runtime"
	"time"

	"github.com/gpuimg/gpuimg/kernels/auto"
	"github.com/gpuimg/gpuimg/kernels/cpu"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "`address` to listen on")
	l := limits{patience: 10 * time.Second}
	flag.Int64Var(&l.uploadBytes, "max-upload", 32<<20, "largest upload, in `bytes`")
	flag.Int64Var(&l.pixels, "max-pixels", 25e6, "most pixels in an image")
	flag.IntVar(&l.atOnce, "max-requests", 2*runtime.GOMAXPROCS(0), "requests to work on at once; others wait")
	if flag.Parse(); min(l.uploadBytes, l.pixels, int64(l.atOnce)) < 1 {
		log.Fatal("a limit must be 1 or more")
	}
	server := http.Server{
		Addr: *address, Handler: newHandler(auto.New(cpu.Options{}), l),
		// Without these, a client that stalls would keep its turn.
		ReadTimeout: 30 * time.Second, WriteTimeout: time.Minute,
	}
	log.Println("listening on", *address)
	log.Fatal(server.ListenAndServe())
}
