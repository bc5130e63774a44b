// Has two inlined calls, one within the other, and uses C.
package main

// static int seed(void) { return 3; }
import "C"

func inner(value int) int {
	return value*value + 7
}

func outer(value int) int {
	return inner(value) ^ 1
}

//go:noinline
func Host(value int) int {
	return outer(value) >> 3
}

func main() {
	println(Host(int(C.seed())))
}
