package cpu

import (
	"runtime"
	"testing"
	"time"
)

func TestAHelperWorksOnlyBetweenAskAndFinish(t *testing.T) {
	var h helper
	began, done := make(chan struct{}, 1), 0
	h.start = func() {
		h.serve(func() {
			began <- struct{}{}
			time.Sleep(time.Duration(done%3) * patience)
			done++
		})
	}
	want := 0
	for i := range 300 {
		if h.ask(); i%2 == 0 {
			<-began
			want++
		}
		if h.finish(); len(began) > 0 {
			<-began
			want++
		}
		if done != want {
			t.Fatalf("round %d: %d tasks began, and %d have ended", i, want, done)
		}
		for i%5 == 0 && h.state.Load() != gone {
			runtime.Gosched()
		}
	}
}
