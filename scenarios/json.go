package scenarios

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// MarshalJSON gives the document of [Scenario.TOML] as JSON, with the same keys in the same order.
func (s Scenario) MarshalJSON() ([]byte, error) {
	return []byte(toJSON(s.document())), nil
}

func toJSON(n *node) string {
	switch n.kind {
	case tableKind:
		return "{" + joinChildren(n, func(c *node) string { return quote(c.key) + ": " + toJSON(c) }) + "}"
	case listKind:
		return "[" + joinChildren(n, toJSON) + "]"
	}
	return inline(n)
}

// UnmarshalJSON reads a scenario with the checks and defaults of [Parse]. An empty object, as in
// a result that has no scenario, leaves s as it is, and so does null.
func (s *Scenario) UnmarshalJSON(data []byte) error {
	var object map[string]any
	if err := json.Unmarshal(data, &object); err != nil {
		return position{file: unnamed}.errorf("", "must be a JSON object: %v", err)
	}
	if len(object) == 0 {
		return nil
	}
	in := json.NewDecoder(bytes.NewReader(data))
	in.UseNumber()
	var d decoder
	decoded := d.decodeSwept(fromJSON(in).placed(position{file: unnamed}), unnamed)
	if err := join(d.errs); err != nil {
		return err
	}
	// A stored scenario has all of its keys, so one without this was run without a horizon.
	if *s = *decoded; !s.SetsHorizon() {
		s.Horizon = 0
	}
	// Likewise, one with workers and no billing paid for their busy time.
	if environment, ok := object["environment"].(map[string]any); ok && environment["writers"] != nil && environment["billing"] == nil {
		s.Environment.Shared = true
	}
	return nil
}

// fromJSON reads a value that is known to be valid. It keeps the order of keys, which is that of
// a sweep's axes, and gives nil for null, which tables and lists leave out.
func fromJSON(in *json.Decoder) *node {
	token, _ := in.Token()
	switch token := token.(type) {
	case nil:
		return nil
	case string:
		return textNode(token)
	case json.Delim:
		n := tableNode()
		if token == '[' {
			n.kind = listKind
		}
		for in.More() {
			if n.kind == listKind {
				n.push(fromJSON(in))
			} else {
				key := fromJSON(in).text
				n.add(key, fromJSON(in))
			}
		}
		_, _ = in.Token() // the closing bracket
		return n
	default:
		return literalNode(fmt.Sprint(token))
	}
}
