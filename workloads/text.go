package workloads

import (
	"encoding/binary"
	"slices"
	"sync"
)

// Text is made of words drawn independently, never cut from a shared passage, so its stored size
// is linear in its length however much of it lands in one page. The size of the vocabulary and the
// lengths of its words set how far it compresses.
const (
	vocabularyBits = 15
	wordsPerHash   = 64 / vocabularyBits
	// wordBytes holds a word and the space after it, so that writing one is a single store.
	wordBytes      = 8
	minWordLetters = 2
)

// Each letter is repeated in rough proportion to its frequency in English.
const (
	vowels     = "aaaeeeeiiiooouuy"
	consonants = "bbccdddffgghhhjkklllmmnnnnppqrrrrsssstttttvwwxz"
)

type vocabulary struct {
	words   [1 << vocabularyBits]uint64
	lengths [1 << vocabularyBits]uint8
}

// lexicon is the same for every seed, as a language is.
var lexicon = sync.OnceValue(func() *vocabulary {
	v := &vocabulary{}
	for i := range v.words {
		h := derive(0, i)
		var word [wordBytes]byte
		letters := minWordLetters + int(below(h, wordBytes-minWordLetters))
		for j := range letters {
			alphabet := consonants
			if (uint64(j)+h)%2 == 0 {
				alphabet = vowels
			}
			word[j] = alphabet[below(derive(h, j), int64(len(alphabet)))]
		}
		word[letters] = ' '
		v.words[i], v.lengths[i] = binary.LittleEndian.Uint64(word[:]), uint8(letters+1)
	}
	return v
})

// appendText adds exactly length bytes of the text that a hash stands for.
func (v *vocabulary) appendText(dst []byte, h uint64, length int) []byte {
	at, end := len(dst), len(dst)+length
	// The last hash's words run past the end, into room that is then cut off.
	const overrun = wordsPerHash * wordBytes
	dst = slices.Grow(dst, length+overrun)[:end+overrun]
	for at < end {
		h += golden
		choices := mix(h)
		for range wordsPerHash {
			i := choices % (1 << vocabularyBits)
			binary.LittleEndian.PutUint64(dst[at:], v.words[i])
			at += int(v.lengths[i])
			choices >>= vocabularyBits
		}
	}
	return dst[:end]
}

// labels are the values of a string column with a limit on how many there are. Each starts with
// letters that no other does, and is filled up with text.
type labels struct {
	words   *vocabulary
	length  int
	letters int
	codes   shuffle
}

const alphabetSize = 26

// maxLabelLetters give 2×10^18 labels, nearly all that an int64 can count.
const maxLabelLetters = 13

func newLabels(distinct int64, length int, seed uint64) labels {
	letters, size := 1, int64(alphabetSize)
	for size < distinct && letters < maxLabelLetters {
		letters, size = letters+1, size*alphabetSize
	}
	return labels{words: lexicon(), length: length, letters: letters, codes: newShuffle(uint64(size), seed)}
}

// appendLabel adds label n, which is longer than asked for only if it could not be distinct otherwise.
func (l *labels) appendLabel(dst []byte, n int64) []byte {
	code := l.codes.forward(uint64(n) % l.codes.size)
	h := mix(l.codes.seed + code)
	for range l.letters {
		dst = append(dst, 'a'+byte(code%alphabetSize))
		code /= alphabetSize
	}
	return l.words.appendText(dst, h, max(l.length-l.letters, 0))
}
