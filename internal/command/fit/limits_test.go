package fit

import (
	"fmt"
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	numbered := func(format string, n int) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format, i)
		}
		return b.String()
	}
	const table = "CREATE TABLE t (id int, v int) "
	long := strings.Repeat("x", 33<<20)
	for _, c := range []struct{ text, want string }{
		{"op,id" + numbered(",c%d", 10_000) + "\n", ":1: the rows have more than the limit of 10000 columns"},
		{`{"op":"c","after":{"id":1` + numbered(`,"c%d":1`, 10_000) + "}}", ":1: the rows have more than the limit of 10000 columns"},
		{"op,id," + long[:300_000] + "\nI,1,2\n", "longer than the limit of 256 KB"},
		{"op,id,v\nI,1," + long, ":1: the next row is longer than the limit of 32 MB"},
		{`{"id":1,"v":"` + long + `"}`, ":1: the line, or the message, is longer than the limit of 32 MB"},
		{`{"id":1,` + strings.Repeat(`"v":"`+long[:1<<20]+"\",\n", 33), ":1: the line, or the message, is longer than the limit of 32 MB"},
		{table + "\n--" + long[:maxDDLBytes], "the DDL is larger than the limit of 4 MB"},
		{"CREATE TABLE t (id int" + numbered(", c%d int", 10_000) + ")", ":1: t has more than the limit of 10000 columns"},
		{table + "WITH (" + numbered("'o%d' = '1', ", 1001) + ")", ":1: t has more than the limit of 1000 options"},
		{table + strings.Repeat(",", 500_000), ":1: the text has more than the limit of 500000 words and signs"},
		{table + strings.Repeat("(", 65), ":1: brackets are nested deeper than the limit of 64"},
		{table + "\n/* /*", ":2: a comment is never closed"},
	} {
		if _, err := From(t.Context(), saveText(t, c.text), Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %.200v, want %q", c.text, err, c.want)
		}
	}
}
