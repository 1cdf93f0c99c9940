package markdown

import (
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	// In what is wanted, · is a zero-width space.
	for text, want := range map[string]string{
		"write_amp of iceberg-dv: 4.2x": "write_amp of iceberg-dv: 4.2x",
		"_a_ __b__ *c* ~d~ `e` $f$":     "\\_a\\_ \\_\\_b\\_\\_ \\*c\\* \\~d\\~ \\`e\\` \\$f\\$",
		"![a](b) <img> &#64;":           `!\[a\](b) &lt;img&gt; &amp;\#·64;`,
		`a\|b`:                          `a\\\|b`,
		"a\n\n# b\x1b[0m\u202e":         `a \#· b \[0m`,
		"@team #12 GH-12 :tada:":        `@·team \#·12 G·H·-·12 :·t·a·d·a·:·`,
		"https://a.b www.a.b":           "https:·/·/a.b w·w·w·.a.b",
	} {
		if got := strings.ReplaceAll(Text(text), zeroWidthSpace, "·"); got != want {
			t.Errorf("Text(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestDocument(t *testing.T) {
	var d Document
	d.Heading("a <b>")
	d.List("None", nil)
	d.List("Some", []string{"1. first", "---", "1.5 GB"})
	d.Fold("More", func() { d.Table(1, [][]string{{"name", "size"}, {"a|b", "1"}}) })
	const want = `### a &lt;b&gt;

**Some**

- 1\. first
- \---
- 1.5 GB

<details><summary>More</summary>

| name | size |
|---|--:|
| a\|b | 1 |

</details>
`
	if d.String() != want {
		t.Errorf("got\n%swant\n%s", &d, want)
	}
}
