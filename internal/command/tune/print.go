package tune

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/wabench/wabench/internal/stats/metrics"
	"github.com/wabench/wabench/internal/storage/outdir"
	"github.com/wabench/wabench/internal/text/markdown"
	"github.com/wabench/wabench/internal/text/prose"
	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/scenarios"
)

// JSON writes tune.json.
func JSON(w io.Writer, r *Result) error {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	return e.Encode(r)
}

const (
	resultFile   = "tune.json"
	scenarioFile = "scenario.toml"
)

func scriptPrefix(label string) string { return "tuned-" + label + "." }

// Writes reports whether [Save] may write a file for the tuner's result.
func (t *Tuner) Writes(name string) bool {
	return name == resultFile || name == scenarioFile ||
		slices.ContainsFunc(t.scenario.Systems, func(s scenarios.System) bool { return strings.HasPrefix(name, scriptPrefix(s.Label)) })
}

// Save writes the scenario, the result and each script to a folder.
func Save(dir string, r *Result) error {
	file := func(name, text string) outdir.File {
		return outdir.File{Name: name, Content: func() ([]byte, error) { return []byte(text), nil }}
	}
	var result strings.Builder
	if err := JSON(&result, r); err != nil {
		return err
	}
	files := []outdir.File{file(resultFile, result.String()), file(scenarioFile, string(r.Scenario.TOML()))}
	for _, s := range r.Systems {
		for _, script := range s.Scripts {
			files = append(files, file(scriptPrefix(s.Label)+script.Extension(), script.Text()))
		}
	}
	return outdir.Write(dir, files, r.Complete)
}

// Table writes the result for a terminal. The statements come first and unwrapped, so that they
// can be pasted and the summary stays on the screen.
func Table(w io.Writer, r *Result) error {
	var b strings.Builder
	for _, s := range r.Systems {
		for _, script := range s.Scripts {
			fmt.Fprintf(&b, "== %s: %s ==\n%s\n", s.Label, script.Engine, script.Text())
		}
	}
	b.WriteString(prose.Paragraph("", r.title()))
	for _, rows := range r.tables() {
		b.WriteString("\n")
		columns := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		for _, row := range rows {
			fmt.Fprintln(columns, strings.Join(row, "\t"))
		}
		if err := columns.Flush(); err != nil {
			return err
		}
	}
	for _, s := range r.Systems {
		b.WriteString("\n" + prose.Paragraph("", s.Label+": "+r.verdict(s)))
		for _, change := range s.changes() {
			b.WriteString(prose.Paragraph("  - ", change))
		}
		for _, note := range s.Notes {
			b.WriteString(prose.Paragraph("  ? ", note))
		}
	}
	for _, paragraph := range append(slices.Clone(r.Notes), r.key()) {
		b.WriteString("\n" + prose.Paragraph("", paragraph))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Markdown writes the result for a pull request or a design document.
func Markdown(w io.Writer, r *Result) error {
	var d markdown.Document
	d.Heading(r.title())
	for _, rows := range r.tables() {
		d.Table(1, rows)
	}
	for _, paragraph := range append(slices.Clone(r.Notes), r.key()) {
		d.Paragraph(paragraph)
	}
	d.List("Warnings", r.Warnings)
	text := d.String()
	for _, s := range r.Systems {
		d = markdown.Document{}
		d.Heading(s.Label)
		d.Paragraph(s.Label + ": " + r.verdict(s))
		d.List("", slices.Concat(s.changes(), s.Notes))
		text += "\n" + d.String()
		// No line of a script starts with a fence, since its names are plain words.
		for _, script := range s.Scripts {
			text += "\n```" + script.Dialect + "\n" + script.Text() + "```\n"
		}
	}
	_, err := io.WriteString(w, text)
	return err
}

func (r *Result) title() string {
	how := map[string]string{"run": "on real rows", "simulate": "simulated"}[r.Mode]
	return fmt.Sprintf("%s: tuned for the lowest %s, %d candidates a system, %s", r.Name, r.Minimize, r.Budget, how)
}

func (r *Result) key() string {
	text := fmt.Sprintf("The search ran on seed %d. Figures are means of the next %d seeds, ± their 95%% interval.", r.Seed, r.Seeds)
	if r.hasRates() {
		text += " A rate is sustained if, in a simulation on the same workers, neither the writer's lag nor the compactor's backlog grows; it is the mean over the run," +
			" with the factor on the scenario's, and up to 16% low."
	}
	return text
}

func (r *Result) hasRates() bool {
	return slices.ContainsFunc(r.Systems, func(s System) bool { return s.Default.Sustains != nil })
}

// tables have a header, and then a row for each system.
func (r *Result) tables() [][][]string {
	goal := [][]string{{r.Minimize, "default", "tuned", "change", "outcome", "writers", "compactors"}}
	rates := [][]string{{"Changes sustained", "default", "tuned"}}
	// What a low figure may have been bought with.
	others := []string{"cost_month_usd", "bytes_written", "settle_bytes"}
	if len(r.Scenario.Reads) > 0 {
		others = slices.Insert(others, 2, r.Scenario.MainRead()+"_est_max_ms")
	}
	for i := 1; i < len(others) && r.Scenario.Horizon > 0; i++ {
		others[i] = metrics.HorizonPrefix + others[i]
	}
	others = slices.DeleteFunc(others, func(name string) bool { return name == r.Minimize })
	effects := [][]string{append([]string{"Default -> tuned"}, others...)}
	for _, s := range r.Systems {
		goal = append(goal, []string{s.Label, r.spread(s.Default), r.spread(s.Tuned), r.change(s), s.Outcome, r.workers(s, "writers"), r.workers(s, "compactors")})
		rates = append(rates, []string{s.Label, s.Default.Sustains.words(), s.Tuned.Sustains.words()})
		row := []string{s.Label}
		for _, name := range others {
			if s.entry == nil {
				row = append(row, r.mean(s.Default, name))
			} else {
				row = append(row, r.mean(s.Default, name)+" -> "+r.mean(s.Tuned, name))
			}
		}
		effects = append(effects, row)
	}
	if !r.hasRates() {
		return [][][]string{goal, effects}
	}
	return [][][]string{goal, rates, effects}
}

func (r *Result) mean(s Setting, metric string) string {
	f, has := s.Metrics[metric]
	if !has {
		return "-"
	}
	return metrics.Format(f.Mean, r.Definitions[metric].Unit)
}

// workers is a pool's size, and its change if it has one.
func (r *Result) workers(s System, pool string) string {
	if pool == "compactors" && s.Tuned.Metrics["cost_maintenance_usd"].Mean == 0 {
		return "-"
	}
	return strings.Join(slices.Compact([]string{r.mean(s.Default, pool), r.mean(s.Tuned, pool)}), " -> ")
}

func (r *Result) spread(s Setting) string {
	text := r.mean(s, r.Minimize)
	if f := s.Metrics[r.Minimize]; f.Mean > 0 {
		text += fmt.Sprintf(" ±%.1f%%", 100*f.Margin/f.Mean)
	}
	return text
}

func (r *Result) change(s System) string {
	before := s.Default.Metrics[r.Minimize].Mean
	after, has := s.Tuned.Metrics[r.Minimize]
	if s.entry == nil || before == 0 || !has {
		return "-"
	}
	return fmt.Sprintf("%+.1f%%", 100*(after.Mean/before-1))
}

func (r *Rate) words() string {
	if r == nil {
		return "-"
	}
	rate := units.FormatCount(r.ChangesPerSecond)
	if r.ChangesPerSecond < 10 {
		rate = fmt.Sprintf("%.2g", r.ChangesPerSecond)
	}
	return strings.TrimSpace(fmt.Sprintf("%s %s/s (%s)", r.Bound, rate, metrics.Format(r.Factor, "x")))
}

// verdict follows a system's label.
func (r *Result) verdict(s System) string {
	switch s.Outcome {
	case Improved:
		return fmt.Sprintf("%s instead of %s.", r.mean(s.Tuned, r.Minimize), r.mean(s.Default, r.Minimize))
	case Fixed:
		return "the default " + s.Default.Problem + ". The tuned setting keeps up and passes."
	case Unconfirmed:
		return "the default stays. A candidate won the search, but its gain did not hold on other seeds."
	case Failing:
		if s.entry == nil {
			return "nothing that was tried is acceptable, or nearer than the default, which " + s.Default.Problem + "."
		}
		return "nothing that was tried is acceptable. The nearest " + s.Tuned.Problem + "."
	case NoFigure:
		return "it has no " + r.Minimize + ", so the default stays."
	}
	if s.Candidates == 0 {
		return "the default stays, as no candidate was tried."
	}
	return fmt.Sprintf("the default stays. None of %d candidates was acceptable and more than %g%% better.", s.Candidates, 100*leastGain)
}

// changes has a line for each knob that moved.
func (s System) changes() (lines []string) {
	for _, k := range s.Knobs {
		if k.Tuned == k.Default {
			continue
		}
		line := fmt.Sprintf("%s: %s -> %s", strings.Join(k.Options, ", "), k.Default, k.Tuned)
		if k.Edge != "" {
			line += ", the " + k.Edge + " value searched"
		}
		lines = append(lines, line)
	}
	return lines
}
