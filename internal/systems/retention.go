package systems

import (
	"fmt"
	"math"
	"time"

	"github.com/wabench/wabench/internal/text/units"
	"github.com/wabench/wabench/scenarios"
)

// forever is the retention that stands for none in an option, which has no word for that.
const forever = 36500 * 24 * time.Hour

// retention declares a system's name for the retention, and applies it.
type retention struct {
	name   string
	native time.Duration
}

func (r retention) option() Option {
	return Option{
		Name: r.name, Default: units.ExactDuration(r.native), kind: duration, inherit: sharedRetain, retains: true,
		Doc: "How long replaced files stay; follows maintenance.retain",
	}
}

func sharedRetain(s *settings) string {
	switch s.Retain {
	case scenarios.Native:
		return ""
	case scenarios.Never:
		return units.ExactDuration(forever)
	}
	return units.ExactDuration(s.Retain)
}

func (r retention) apply(s *settings, p *Parts) {
	if p.NativeRetain = r.native; r.native == forever {
		p.NativeRetain = scenarios.Never
	}
	if _, given := s.given[r.name]; given {
		p.Retain = new(get[time.Duration](s, r.name))
	}
}

// expiry is the scheduled step that applies the retention.
func (r retention) expiry(s *settings, d Deployment, remark string, statements ...string) []Step {
	retain := get[time.Duration](s, r.name)
	if retain >= forever {
		return nil
	}
	remark = fmt.Sprintf(". No query or job may last longer than the retention of %s.%s", units.ExactDuration(retain), remark)
	return scheduled("expire", d.ExpireEvery, remark, statements...)
}

// shortenedRetention has comment lines on the chosen options that keep less history than upstream does.
func shortenedRetention(p *Parts) (lines []string) {
	for _, o := range p.settings.chosen {
		native, _, _ := o.kind(o.Default) // a retention's default is a value
		if !o.retains || !isBelow(p.settings.values[o.Name], native) {
			continue
		}
		upstream := "the default is " + o.Default
		if native == forever || native == math.MaxInt32 {
			upstream = "by default there is no limit"
		}
		lines = append(lines, fmt.Sprintf("Caution: the scenario shortens %s to %s; %s.", o.Name, p.Options[o.Name], upstream))
	}
	if lines == nil {
		return nil
	}
	return append(lines, "Older versions are lost: time travel and rollback cannot reach them, and a reader that lags that far fails.")
}

func isBelow(value, other any) bool {
	if d, isDuration := value.(time.Duration); isDuration {
		return d < other.(time.Duration)
	}
	return value.(int) < other.(int)
}
