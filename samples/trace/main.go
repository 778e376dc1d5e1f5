// Trace sizes a link for ten seconds of made-up video traffic. For several
// rates it prints the buffer that the link needs and the worst delay.
//
//	go run ./samples/trace
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"

	"github.com/gpuimg/gpuimg/kernels/cpu"
	"github.com/gpuimg/gpuimg/minplus"
)

// latency is the milliseconds that a link takes to start sending.
const latency = 2

// rates are in bytes a millisecond.
var rates = []int64{375, 500, 1250, 12500}

// video returns the bytes sent by each millisecond: a frame every 40, and a large one every second.
func video() minplus.Curve[int64] {
	random := rand.New(rand.NewPCG(1, 2))
	sent := make([]int64, 10_001)
	for t := range len(sent) - 1 {
		switch sent[t+1] = sent[t]; {
		case t%1000 == 0:
			sent[t+1] += 80_000 + random.Int64N(40_000)
		case t%40 == 0:
			sent[t+1] += 5_000 + random.Int64N(15_000)
		}
	}
	return minplus.Curve[int64]{Values: sent, Tail: minplus.Held}
}

func report(ctx context.Context, out io.Writer, trace minplus.Curve[int64]) error {
	envelope, err := minplus.Envelope(ctx, cpu.New(cpu.Options{}), trace, minplus.Options{})
	if err != nil {
		return err
	}
	text := fmt.Sprintf("at most %d bytes in any 100 ms\n", envelope.Values[100])
	for _, rate := range rates {
		worst, err := minplus.RateLatency(rate, latency).Bounds(trace)
		if err != nil {
			return err
		}
		text += fmt.Sprintf("%d Mbit/s: buffer %d bytes, delay %d ms\n", rate*8/1000, worst.Backlog.Value, worst.Delay.Value)
	}
	_, err = io.WriteString(out, text)
	return err
}

func main() {
	if err := report(context.Background(), os.Stdout, video()); err != nil {
		log.Fatal(err)
	}
}
