package gate

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/wabench/wabench/internal/text/markdown"
)

const differencesTitle = "How the two differ"

// Table writes the comparison for a terminal, with every change.
func Table(w io.Writer, c *Comparison) error {
	var b strings.Builder
	fmt.Fprintf(&b, "Comparison of %s\n%s\n", printable(c.title()), strings.ReplaceAll(c.tally(), ". ", ".\n"))
	list := func(title string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&b, "\n%s\n", title)
		}
		for _, item := range items {
			fmt.Fprintln(&b, "  -", printable(item))
		}
	}
	list("Problems", c.Problems)
	list(differencesTitle, c.Differences)
	for _, s := range c.sections() {
		if len(s.changes) == 0 {
			continue
		}
		fmt.Fprintf(&b, "\n%s\n", s.title)
		columns := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		for _, row := range rows(s.changes) {
			fmt.Fprintf(columns, "  %s\t%s\t%9s\t%9s\t%9s\t%9s\n", printable(row[0]), printable(row[1]), row[2], row[3], row[4], row[5])
		}
		_ = columns.Flush() // A Builder takes any write.
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// JSON writes all of the comparison.
func JSON(w io.Writer, c *Comparison) error {
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	out.SetIndent("", "  ")
	return out.Encode(c)
}

// commentLimit is the most characters that GitHub takes in a comment.
const commentLimit = 65536

// Markdown writes a comment for a pull request: the outcome and the first failures, with as much
// of the rest as fits folded away.
func Markdown(w io.Writer, c *Comparison) error {
	text := c.comment(200)
	for folded := 100; len(text) > commentLimit && folded > 0; folded /= 2 {
		text = c.comment(folded)
	}
	_, err := io.WriteString(w, text)
	return err
}

// comment folds at most so many rows of each section.
func (c *Comparison) comment(folded int) string {
	var d markdown.Document
	d.Heading(c.title())
	d.Paragraph(c.tally())
	d.List("Problems", atMost(firstFew, c.Problems))
	d.List(differencesTitle, atMost(firstFew, c.Differences))
	sections := c.sections()
	if failed := sections[0].changes; len(failed) > 0 {
		shown := min(firstFew, len(failed))
		d.Table(nameColumns, rows(failed[:shown]))
		sections[0] = section{"More that failed", failed[shown:]}
	}
	for _, s := range sections {
		if len(s.changes) == 0 {
			continue
		}
		d.Fold(fmt.Sprintf("%s (%d)", s.title, len(s.changes)), func() {
			d.Table(nameColumns, rows(s.changes[:min(folded, len(s.changes))]))
			if left := len(s.changes) - folded; left > 0 {
				d.Paragraph(fmt.Sprintf("And %d more, which the formats table and json show.", left))
			}
		})
	}
	return d.String()
}
