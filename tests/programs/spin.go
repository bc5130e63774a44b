// Spins in a leaf that has no frame, below two that do.
package main

import "fmt"

//go:noinline
func leaf(value uint32) uint32 {
	for turn := 0; turn < 200000; turn++ {
		value = value*value + 7
	}
	return value
}

//go:noinline
func middle(value uint32) uint32 {
	return leaf(value) ^ 1
}

func main() {
	fmt.Println("ready")
	for value, round := uint32(3), 0; round < 1000000; round++ {
		value = middle(value)
	}
}
