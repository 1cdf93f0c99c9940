package scenarios

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wabench/wabench/internal/text/units"
)

func phaseName(index int) string { return "phase-" + strconv.Itoa(index+1) }

func decodePhases(root section, t Table) (phases []Phase) {
	const example = `[[phases]] with duration = "1 h" and rate = "50/s"`
	root.require(example, "phases")
	if root.emptyList("phases") {
		root.failf("phases", "is empty; add, for example, %s", example)
	}
	seen := names{}
	entries := root.entries("phases", "phase")
	for i, s := range entries {
		var p Phase
		if s.has("trace") {
			p = decodeTracedPhase(s, phaseName(i))
		} else if p = decodePhase(s, phaseName(i)); t.Key != nil && !p.idle() {
			s.failf("", "beside a trace, a phase can only be idle, with rate = 0; `wabench fit` makes a scenario that can go on")
		} else {
			decodeUpdates(s, t, &p)
		}
		if seen.repeats(p.Name) {
			s.failf("name", "another phase is named %q", p.Name)
		}
		phases = append(phases, p)
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(s section) bool { return !s.has("every") }) {
		entries[0].failf("every", "all phases recur, so the run has no length; add a phase without every")
	}
	return phases
}

func decodePhase(s section, name string) Phase {
	s.require(`duration = "1 h" or commits = 60`, "duration", "commits")
	s.require(`rate = "50/s" or batch = "10k"`, "rate", "batch")
	p := Phase{
		Name:        get(s, "name", name, plainName),
		CommitEvery: get(s, "commit_every", defaultCommitEvery, interval),
		Mix:         decodeMix(s),
		Locality:    decodeLocality(s),
		Maintenance: decodeMaintenance(s, Maintenance{}),
		Every:       get(s, "every", 0, interval),
		At:          get(s, "at", 0, period),
	}
	if s.either("duration", "commits") == "commits" {
		p.Commits = get(s, "commits", 0, count(1, maxCommits))
	} else {
		p.Duration = get(s, "duration", 0, interval)
	}
	if s.either("rate", "batch") == "batch" {
		p.Batch = get(s, "batch", 0, count[int64](1, maxRows))
	} else if r := get(s, "rate", units.Rate{}, rate); r.Bytes {
		p.BytesPerSecond = r.PerSecond
	} else {
		p.RowsPerSecond = r.PerSecond
	}

	if p.Duration > 0 && p.Duration < p.CommitEvery {
		key := "duration"
		if s.overrides("commit_every", key) {
			key = "commit_every"
		}
		s.failf(key, "the phase lasts %s, less than its commit_every of %s; lengthen the one or shorten the other",
			units.ExactDuration(p.Duration), units.ExactDuration(p.CommitEvery))
	}
	if s.has("at") && !s.has("every") {
		s.failf("at", `needs every, as in every = "1 d"; phases that do not recur run in sequence`)
	}
	if p.Every > 0 && p.nanoseconds() > float64(p.Every) {
		s.failf("every", "the phase lasts longer than %s, so it would overlap itself", units.ExactDuration(p.Every))
	}
	return p
}

func (p Phase) idle() bool {
	return p.Trace == nil && p.Batch == 0 && p.RowsPerSecond == 0 && p.BytesPerSecond == 0
}

func decodeMix(phase section) Mix {
	if !phase.has("mix") {
		return Mix{Update: 1}
	}
	before := len(phase.errs)
	s := phase.table("mix", "mix")
	var plain, percent float64
	weight := func(text string) (float64, error) {
		number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
		w, err := within(units.Number, 0, maxRows, units.ExactNumber)(number)
		if isPercent {
			percent += w
		} else {
			plain += w
		}
		return w, err
	}
	m := Mix{
		Insert: get(s, "insert", 0, weight),
		Update: get(s, "update", 0, weight),
		Delete: get(s, "delete", 0, weight),
		Noop:   get(s, "noop", 0, weight),
	}
	switch {
	case len(s.errs) > before:
	case plain+percent == 0:
		s.failf("", "needs a weight above zero, as in { insert = 20, update = 80 }")
	// As a weight, a lone update = "5%" would mean all updates. A point of slack allows for thirds.
	case percent > 0 && (plain > 0 || math.Abs(percent-100) > 1):
		s.failf("", "give percentages that add up to 100%%, or plain weights for all")
	}
	return m
}

// decodeLocality reads the locality of a phase or a read: a table, or just its kind.
func decodeLocality(owner section) Locality {
	kinds := oneOf("uniform", "zipf", "recent", "oldest", "hot")
	if n := owner.node.child("locality"); n != nil && n.scalar() {
		return localities[get(owner, "locality", "", kinds)]
	}
	s := owner.table("locality", "locality")
	l := localities[get(s, "kind", "uniform", kinds)]
	if s.applies("s", "kind", l.Kind, "zipf") {
		l.S = get(s, "s", l.S, positive(exponent))
	}
	if s.applies("window", "kind", l.Kind, "recent", "oldest") {
		l.Window = get(s, "window", l.Window, window(true))
	}
	if s.applies("keys", "kind", l.Kind, "hot") {
		l.Window = get(s, "keys", l.Window, window(false))
	}
	if s.applies("share", "kind", l.Kind, "recent", "oldest", "hot") {
		l.Share = get(s, "share", l.Share, units.Share)
	}
	return l
}
