package decode

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEncodings(t *testing.T) {
	long := strings.Repeat("a", 1023)
	for name, test := range map[string]struct{ data, want string }{
		"empty":                        {"", ""},
		"UTF-8":                        {"crème 色", "crème 色"},
		"UTF-8 with a mark":            {"\ufeffcrème", "crème"},
		"UTF-16LE":                     {"\xff\xfea\x00\xe9\x00\x72\x82", "aé色"},
		"UTF-16BE":                     {"\xfe\xff\x00a\x00\xe9\x82\x72", "aé色"},
		"Windows-1252":                 {"cr\xe8me \x80 ros\xe9", "crème € rosé"},
		"UTF-8 across byte 1024":       {long + "é", long + "é"},
		"UTF-8 that starts late":       {strings.Repeat(long, 9) + "é", strings.Repeat(long, 9) + "é"},
		"UTF-8 across many buffers":    {strings.Repeat("色", 5000), strings.Repeat("色", 5000)},
		"Windows-1252 that grows":      {strings.Repeat("\x80", 5000), strings.Repeat("€", 5000)},
		"one file appended to another": {"rosé\nros\xe9\nrosé", "rosé\nrosé\nrosé"},
	} {
		if got := string(Bytes([]byte(test.data))); got != test.want {
			t.Errorf("%s: Bytes gives %.40q, want %.40q", name, got, test.want)
		}
		got, err := io.ReadAll(Reader(iotest.OneByteReader(strings.NewReader(test.data))))
		if err != nil || string(got) != test.want {
			t.Errorf("%s: Reader gives %.40q and %v, want %.40q", name, got, err, test.want)
		}
	}
}
