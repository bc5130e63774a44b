// Spends its time where Go's runtime has switched stacks, in the way that its argument names.
package main

/*
__attribute__((noinline)) void c_leaf(void) { for (volatile long i = 0; i < 1000000; i++); }
*/
import "C"

import (
	"os"
	"runtime"
	"time"
)

//go:noinline
func intoC() { C.c_leaf() }

//go:noinline
func clock() { time.Now() }

var stats runtime.MemStats

//go:noinline
func systemStack() { runtime.ReadMemStats(&stats) }

//go:noinline
func scheduler() { runtime.Gosched() }

func main() {
	run := map[string]func(){"c": intoC, "clock": clock,
		"system": systemStack, "scheduler": scheduler}[os.Args[1]]
	os.Stdout.WriteString("ready\n")
	time.AfterFunc(5*time.Minute, func() { os.Exit(0) })
	for {
		run()
	}
}
