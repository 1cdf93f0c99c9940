package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/simulator"
)

// diff collects lines of the form "path: old → new".
type diff struct {
	lines []string
	seen  map[string]bool
}

// differences says how two results were made differently, with paths as --set takes them.
func differences(before, after *simulator.Result) []string {
	d := &diff{lines: []string{}, seen: map[string]bool{}}
	d.value("mode", before.Mode, after.Mode)
	d.value("seeds", seeds(before), seeds(after))
	// Runs come before scenarios, as they also know the value of an option that was left out.
	d.runs(pairable(before, after))
	switch {
	case before.Scenario != nil && after.Scenario != nil:
		d.tree("", document(before), document(after))
	case before.Table != nil && after.Table != nil:
		d.value("table", before.Table.Location, after.Table.Location)
	case before.Mode == after.Mode:
		d.add("the scenarios could not be compared, because a result has none that this build can read")
	}
	// A baseline leaves out the versions that belong to a machine.
	for _, name := range slices.Sorted(maps.Keys(before.Versions)) {
		if now, ok := after.Versions[name]; ok {
			d.value("versions."+name, before.Versions[name], now)
		}
	}
	return d.lines
}

func (d *diff) add(line string) {
	if !slices.Contains(d.lines, line) {
		d.lines = append(d.lines, line)
	}
}

func (d *diff) value(path, was, now string) {
	if was != now {
		d.seen[path] = true
		d.add(fmt.Sprintf("%s: %s → %s", path, cmp.Or(was, "not set"), cmp.Or(now, "not set")))
	}
}

func seeds(r *simulator.Result) string {
	var all []int64
	for _, run := range r.Runs {
		all = append(all, run.Seed)
	}
	slices.Sort(all)
	return strings.Trim(fmt.Sprint(slices.Compact(all)), "[]")
}

func (d *diff) runs(before, after []Group) {
	olds := byName(before)
	for _, g := range after {
		was, ok := olds[g.Name()]
		path := "systems." + g.Label
		if !ok {
			d.seen[path] = !slices.ContainsFunc(before, func(old Group) bool { return old.Label == g.Label })
			d.add(g.Name() + " is new, so it was not compared")
			continue
		}
		a, b := was.Runs[0], g.Runs[0]
		d.value(path+".use", a.System, b.System)
		if a.System != b.System {
			continue
		}
		d.value(g.Label+" follows", a.Follows, b.Follows)
		for _, option := range keysOf(a.Options, b.Options) {
			d.value(path+".options."+option, a.Options[option], b.Options[option])
		}
	}
}

// document is the scenario as JSON holds it, less what shapes no figure or is told elsewhere.
func document(r *simulator.Result) (doc map[string]any) {
	data, _ := r.Scenario.MarshalJSON() // It cannot fail, and gives an object.
	in := json.NewDecoder(strings.NewReader(string(data)))
	in.UseNumber()
	_ = in.Decode(&doc)
	for _, key := range []string{"description", "checks", "seed", "seeds", "mode"} {
		delete(doc, key)
	}
	return doc
}

func (d *diff) tree(path string, was, now any) {
	if d.seen[path] {
		return
	}
	a, wasTable := was.(map[string]any)
	b, isTable := now.(map[string]any)
	if wasTable && (isTable || now == nil) || isTable && was == nil {
		for _, key := range keysOf(a, b) {
			d.tree(strings.TrimPrefix(path+"."+key, "."), a[key], b[key])
		}
		return
	}
	a, orderA := entries(was)
	b, orderB := entries(now)
	if a == nil || b == nil {
		d.value(path, show(was), show(now))
		return
	}
	for _, key := range keysOf(a, b) {
		switch entry := path + "." + key; {
		case d.seen[entry]:
		case a[key] == nil:
			d.add(entry + ": added")
		case b[key] == nil:
			d.add(entry + ": removed")
		default:
			d.tree(entry, a[key], b[key])
		}
	}
	if path != "systems" && len(a) == len(b) && len(a) == len(keysOf(a, b)) {
		d.value("order of "+path, strings.Join(orderA, ", "), strings.Join(orderB, ", "))
	}
}

// entries gives a list of tables by name. It gives nil for anything else.
func entries(value any) (named map[string]any, order []string) {
	list, ok := value.([]any)
	if !ok {
		return nil, nil
	}
	named = map[string]any{}
	for i, item := range list {
		table, ok := item.(map[string]any)
		if !ok {
			return nil, nil
		}
		name := cmp.Or(show(table["label"]), show(table["name"]), strconv.Itoa(i))
		named[name], order = table, append(order, name)
	}
	return named, order
}

func show(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	}
	text, _ := json.Marshal(value) // It came from JSON.
	return string(text)
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
