package flow

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

// bitset is a set of small integers. The operands of an operation must have the same length.
type bitset []uint64

func newBitset(size int) bitset { return make(bitset, (size+63)/64) }

// newBitsets creates count sets in one allocation.
func newBitsets(count, size int) []bitset {
	words := (size + 63) / 64
	store, sets := make(bitset, count*words), make([]bitset, count)
	for i := range sets {
		sets[i] = store[i*words : (i+1)*words]
	}
	return sets
}

func (s bitset) contains(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }
func (s bitset) add(i int)           { s[i/64] |= 1 << (i % 64) }
func (s bitset) remove(i int)        { s[i/64] &^= 1 << (i % 64) }

func (s bitset) addAll(other bitset) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s bitset) intersect(other bitset) bitset {
	result := slices.Clone(s)
	for i, word := range other {
		result[i] &= word
	}
	return result
}

func (s bitset) subtract(other bitset) bitset {
	result := slices.Clone(s)
	for i, word := range other {
		result[i] &^= word
	}
	return result
}

func (s bitset) size() int { return s.countCommon(s) }

// countCommon counts the members that are also in other.
func (s bitset) countCommon(other bitset) (count int) {
	for i, word := range s {
		count += bits.OnesCount64(word & other[i])
	}
	return count
}

// findLowestNotIn returns the lowest member that is not in other, or -1.
func (s bitset) findLowestNotIn(other bitset) int {
	for i, word := range s {
		if remaining := word &^ other[i]; remaining != 0 {
			return i*64 + bits.TrailingZeros64(remaining)
		}
	}
	return -1
}

func (s bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func (s bitset) key() string {
	key := make([]byte, 0, 8*len(s))
	for _, word := range s {
		key = binary.LittleEndian.AppendUint64(key, word)
	}
	return string(key)
}
