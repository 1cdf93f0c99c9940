package ddl

import (
	"slices"
	"strconv"
	"strings"
)

// Column is one that is stored.
type Column struct {
	Name string
	// Type is in lower case, without its size or its parts. That of a PostgreSQL array is "array".
	Type string
	// Size is the first number after the type, or zero.
	Size     int
	Unsigned bool
	// Values are those of an enum.
	Values []string
}

const (
	// constraintWords start an item that is no column, unless they are its name.
	constraintWords = "constraint primary foreign unique check exclude key index fulltext spatial period watermark"
	// compoundTypes take words in their brackets, as an index does.
	compoundTypes = "array map row struct multiset nullable geometry geography"
)

// isConstraint tells KEY idx (a) from a column `key VARCHAR(8)`, whose brackets hold no names.
func isConstraint(item tokens) bool {
	switch {
	case item.starts("like") && !IsKnownType(item.at(1).text):
		return true
	case !item.isAny(constraintWords):
		return false
	case item.at(1).isGroup() || item[1:].isAny("key index for"):
		return true
	case item.at(1).quote != 0 || !IsKnownType(item.at(1).text):
		return slices.ContainsFunc(item, token.isGroup) && !isSize(item.at(2).inner)
	}
	return item.at(2).isGroup() && !isSize(item.at(2).inner) && !item[1:].isAny(compoundTypes)
}

// isSize reports whether brackets hold a type's size or values.
func isSize(inner tokens) bool {
	_, err := strconv.Atoi(inner.at(0).text)
	return err == nil || inner.at(0).quote == '\'' || inner.starts("max")
}

// addItem takes a column or a constraint.
func (t *Table) addItem(item tokens, types map[string]Column) error {
	rest, isKey := item.after("primary", "key")
	if isKey {
		_, unenforced := rest.after("not", "enforced")
		t.keyEnforced = !unenforced
		t.ofFlink = unenforced
	}
	if isConstraint(item) {
		if isKey {
			t.Key = nil
			for _, part := range rest.group().items() { // which may have a length or an order
				t.Key = append(t.Key, part[0].text)
			}
		}
		return nil
	}
	// A computed column is not stored, nor is a virtual one.
	if _, virtual := item[1:].after("virtual"); virtual || item[1:].starts("as") {
		return nil
	}
	if len(item) < 2 {
		return lineErrorf(item[0].line, "the column %.40q has no type", item[0].text)
	}
	if isKey {
		t.Key = append(t.Key, item[0].text)
	}
	c := typeOf(item[1:], types)
	c.Name = item[0].text
	if strings.HasPrefix(strings.ToLower(c.Name), "_hoodie_") && c.Name != "_hoodie_is_deleted" {
		t.Format = "hudi"
		return nil
	}
	t.Columns = append(t.Columns, c)
	return nil
}

// typeOf reads a type, which may be one that the text has defined.
func typeOf(ts tokens, defined map[string]Column) Column {
	ts = ts.unqualified()
	c := Column{Type: strings.ToLower(ts.at(0).text)}
	if own, found := defined[c.Type]; found {
		c = own
	}
	for _, t := range ts[min(1, len(ts)):] {
		switch rest := (tokens{t}); {
		case rest.isAny("not null default comment generated check references constraint <"):
			return c
		case rest.isAny("[ array"):
			return Column{Type: "array"}
		case rest.starts("unsigned"):
			c.Unsigned = true
		case t.isGroup() && c.Type == "enum":
			for _, value := range t.inner.items() {
				c.Values = append(c.Values, value.join())
			}
		case t.isGroup() && c.Size == 0:
			c.Size, _ = strconv.Atoi(t.inner.at(0).text) // none is zero
		}
	}
	return c
}

// unqualified leaves out the catalog and the schema of a name.
func (ts tokens) unqualified() tokens {
	for ts.at(1).text == "." && ts.at(1).quote == 0 {
		ts = ts[2:]
	}
	return ts
}
