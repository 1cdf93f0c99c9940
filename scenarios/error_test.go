package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// TestErrors checks each message in full. "parse" takes a file, and "set" takes overrides of the
// minimal scenario, one to a line. Run with -rewrite to accept new wording.
func TestErrors(t *testing.T) {
	datadriven.RunTest(t, "testdata/errors.txt", func(t *testing.T, d *datadriven.TestData) string {
		text, sets := d.Input, []string(nil)
		if d.Cmd == "set" {
			text, sets = minimal, strings.Split(d.Input, "\n")
		}
		_, err := Parse("orders.toml", []byte(text), sets...)
		return message(t, err)
	})
}

func TestOutsizeAndUnreadableFiles(t *testing.T) {
	numbered := func(format string, n int) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format, i)
		}
		return b.String()
	}
	columns := func(n int) string {
		return minimal + numbered("[[table.columns]]\nname = 'c%d'\ntype = 'int'\n", n)
	}
	equal(t, len(parse(t, columns(maxColumns)).Table.Columns), maxColumns)

	for _, c := range []struct{ text, want string }{
		{strings.Repeat("#", maxFileBytes+1), "larger than the limit of 4 MB"},
		{"a = " + strings.Repeat("[", 17) + strings.Repeat("]", 17), "nested deeper than the limit of 16"},
		{"a = " + strings.Repeat("[", 1e6), "nested"},
		{"[" + strings.Repeat("a.", 1e5) + "a]", "nested deeper"},
		{numbered("k%d = 1\n", 1e5), "orders.toml:1001: k1000: the table holds more than the limit of 1000 keys"},
		{"a = [" + strings.Repeat("1,", 1e6) + "]", "more than the limit of 200k values"},
		{columns(maxColumns + 1), "has 10001 entries, and the limit is 10000"},
		{columns(400) + "[sweep]\n'table.rows' = [" + numbered("%d, ", 500) + "]", "sweep: 500 points of 2"},
		{columns(maxColumns+1) + "[sweep]\n'table.rows' = [" + numbered("%d, ", 1000) + "]", "more than the limit of 1M values"},
		{minimal + strings.Repeat("[[phases]]\n", 1e5), "the limit is 1000"},
		{minimal + numbered("k%d = 1\n", 25), "orders.toml:25: unknown key \"k19\"\norders.toml: and 5 more"},
		{minimal + "name =\u00a0'a'", "orders.toml:6: name: this line has a no-break space"},
		{"[\x00t\x00]\x00", "orders.toml:1: this is not text, or is UTF-16 without a byte order mark"},
	} {
		_, err := Parse("orders.toml", []byte(c.text))
		if got := message(t, err); !strings.Contains(got, c.want) {
			t.Errorf("%.40q: got %.300q, want %q", c.text, got, c.want)
		}
	}
}

func TestFileNameMustMakeAFolder(t *testing.T) {
	_, err := Parse("...toml", []byte(minimal))
	if got := message(t, err); !strings.Contains(got, `add name = "..."`) {
		t.Errorf("got %q", got)
	}
}
