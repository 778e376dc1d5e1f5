package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuimg/gpuimg/internal/testkit"
)

func TestTheReportMatchesASimulatedQueue(t *testing.T) {
	sent := video().Values
	var burst int64
	for i := 100; i < len(sent); i++ {
		burst = max(burst, sent[i]-sent[i-100])
	}
	want := fmt.Sprintf("at most %d bytes in any 100 ms\n", burst)
	for _, rate := range rates {
		buffer, delay := simulate(sent, rate)
		want += fmt.Sprintf("%d Mbit/s: buffer %d bytes, delay %d ms\n", rate*8/1000, buffer, delay)
	}
	var got strings.Builder
	testkit.OK(t, report(t.Context(), &got, video()))
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

// simulate sends at a fixed rate down a wire that is latency long, until all has arrived.
func simulate(sent []int64, rate int64) (buffer int64, delay int) {
	last := len(sent) - 1
	left := make([]int64, latency+1)
	for t := 1; left[len(left)-1] < sent[last]; t++ {
		left = append(left, min(left[len(left)-1]+rate, sent[min(t, last)]))
	}
	for t, total := range sent {
		buffer = max(buffer, total-left[min(t, len(left)-1)])
		for t+delay < len(left) && left[t+delay] < total {
			delay++
		}
	}
	return buffer, delay
}
