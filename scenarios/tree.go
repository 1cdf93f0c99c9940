package scenarios

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type kind int

const (
	// A textKind is quoted when printed; a literalKind, a number or a boolean, is not.
	textKind kind = iota
	literalKind
	tableKind
	listKind
)

// position is where a value was written. A default has none.
type position struct {
	file string
	line int
}

func (p position) errorf(key, format string, args ...any) *Error {
	return &Error{File: p.file, Line: p.line, Key: key, Message: fmt.Sprintf(format, args...)}
}

// node is a value of a scenario document. Files, JSON and overrides all become nodes, so one
// decoder checks them, and printing goes the other way.
type node struct {
	kind kind
	// key is the node's name in its table, or the index that it was given in its list.
	key      string
	text     string
	children []*node
	at       position
	// swept marks a value that a sweep put in place.
	swept bool
}

func textNode(text string) *node    { return &node{kind: textKind, text: text} }
func literalNode(text string) *node { return &node{kind: literalKind, text: text} }
func tableNode() *node              { return &node{kind: tableKind} }

func listNode[T any](items []T, each func(T) *node) *node {
	list := &node{kind: listKind}
	for _, item := range items {
		list.push(each(item))
	}
	return list
}

func (n *node) scalar() bool { return n.kind == textKind || n.kind == literalKind }

// add gives a table another key, and returns the table. A nil value adds nothing.
func (n *node) add(key string, value *node) *node {
	if value != nil {
		value.key = key
		n.children = append(n.children, value)
	}
	return n
}

// push appends to a list.
func (n *node) push(value *node) { n.add(strconv.Itoa(len(n.children)), value) }

// child finds a key in any letter case, or a list's entry by index. It is nil if there is none.
func (n *node) child(key string) *node {
	if i := n.index(key); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (n *node) index(key string) int {
	if n == nil {
		return -1
	}
	if n.kind != listKind {
		return slices.IndexFunc(n.children, func(c *node) bool { return strings.EqualFold(c.key, key) })
	}
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.children) {
		return i
	}
	return -1
}

// put replaces the child at key, or adds one.
func (n *node) put(key string, value *node) {
	if i := n.index(key); i >= 0 {
		value.key, n.children[i] = n.children[i].key, value
		return
	}
	n.add(key, value)
}

// remove takes a key out of a table, and returns its value.
func (n *node) remove(key string) *node {
	value := n.child(key)
	n.children = slices.DeleteFunc(n.children, func(c *node) bool { return c == value })
	return value
}

// copied returns a deep copy, with a change made to each of its nodes.
func (n *node) copied(change func(*node)) *node {
	c := *n
	c.children = nil
	for _, child := range n.children {
		c.children = append(c.children, child.copied(change))
	}
	change(&c)
	return &c
}

func (n *node) clone() *node { return n.copied(func(*node) {}) }

// size counts the values at and under n.
func (n *node) size() int {
	total := 1
	for _, c := range n.children {
		total += c.size()
	}
	return total
}

// placed returns a deep copy in which every value is at one position.
func (n *node) placed(at position) *node { return n.copied(func(c *node) { c.at = at }) }

// portable returns a deep copy with quotes around the numbers that only TOML has, such as +1.5.
func (n *node) portable() *node {
	return n.copied(func(c *node) {
		if c.kind == literalKind && !json.Valid([]byte(c.text)) {
			c.kind = textKind
		}
	})
}

// flatten turns a table's nested tables into dotted keys, which is how options are named.
func (n *node) flatten() {
	nested := n.children
	n.children = nil
	for _, c := range nested {
		if c.kind != tableKind || len(c.children) == 0 {
			n.children = append(n.children, c)
			continue
		}
		c.flatten()
		for _, leaf := range c.children {
			n.add(c.key+"."+leaf.key, leaf)
		}
	}
}
