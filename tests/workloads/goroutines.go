// goroutines WORK MILLISECONDS: keeps the runtime busy on its system stack, below main.drive.
package main

/*
__attribute__((noinline)) static void c_leaf(void) { for (volatile int i = 0; i < 100000; i++); }
__attribute__((noinline)) static void c_middle(void) { c_leaf(); __asm__ volatile(""); }

// As optimised code may, this uses the frame pointer's register, and Go's own, for something else.
__attribute__((noinline, optimize("omit-frame-pointer"))) static void c_careless(void)
{
#ifdef __x86_64__
	__asm__ volatile("mov $1, %%r14d; mov $100000, %%ebp; 1: dec %%ebp; jnz 1b" ::: "rbp", "r14");
#endif
}
*/
import "C"

import (
	"os"
	"runtime"
	"time"
)

var (
	frames [64]uintptr
	sink   int
	kept   [1 << 14]*[24]*int
)

func mix(x int) int {
	return x*31 + x>>3
}

func mixTwice(x int) int {
	return mix(mix(x)) + 1
}

//go:noinline
func leaf() {
	x := sink
	for i := 0; i < 100000; i++ {
		x = mixTwice(x)
	}
	sink = x
}

//go:noinline
func ask() {
	sink += runtime.Callers(0, frames[:])
}

//go:noinline
func cgo() {
	C.c_middle()
}

//go:noinline
func careless() {
	C.c_careless()
}

//go:noinline
func clock() {
	for i := 0; i < 100; i++ {
		sink += time.Now().Nanosecond()
	}
}

//go:noinline
func collect() {
	for i := range kept {
		kept[i] = new([24]*int)
	}
}

//go:noinline
func descend(depth int) int {
	var room [100]int
	if depth > 0 {
		room[depth] = descend(depth - 1)
	}
	return room[sink&63]
}

//go:noinline
func grow() {
	done := make(chan int)
	go func() { done <- descend(60) }()
	<-done
}

//go:noinline
func drive(work func(), span time.Duration) {
	for start := time.Now(); time.Since(start) < span; {
		for i := 0; i < 10; i++ {
			work()
		}
	}
}

func main() {
	span, _ := time.ParseDuration(os.Args[2] + "ms")
	works := map[string]func(){"leaf": leaf, "ask": ask, "cgo": cgo, "careless": careless,
		"clock": clock, "collect": collect, "grow": grow}
	drive(works[os.Args[1]], span)
}
