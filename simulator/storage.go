package simulator

import (
	"context"
	"errors"
	"fmt"

	"github.com/wabench/wabench/internal/sim"
	"github.com/wabench/wabench/internal/sim/runtrace"
	"github.com/wabench/wabench/internal/storage/scratch"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/layout"
)

// logicalLocation stands for a table that is not kept. Iceberg's metadata and delete files hold
// full paths, so a real folder's name would change their size.
const logicalLocation = "s3://warehouse/wabench.db/table"

// runOnce runs one seed at one point, in the store unless it is a simulation.
func (l *Lab) runOnce(ctx context.Context) (result *Result, err error) {
	if l.options.Simulate {
		return l.orAbandon(ctx, func(l *Lab) (*Result, error) {
			return l.complete(ctx, func(l *Lab) (*Result, error) { return l.simulate(ctx) })
		})
	}
	root, keep := l.options.Store, l.options.Keep
	temporary := root == ""
	if temporary {
		folder, failure := scratch.NewFolder("")
		if failure != nil {
			return nil, failure
		}
		defer func() { err = errors.Join(err, folder.Remove()) }()
		root = folder.Path
	}
	var places []*store.Place
	defer func() {
		for _, place := range places {
			err = errors.Join(err, place.Release())
		}
	}()
	var guards []*store.Guard
	for _, e := range l.entries {
		place, err := store.Vacant(ctx, store.Join(root, e.Label))
		if err == nil {
			err = place.Claim()
		}
		if err != nil {
			return nil, err
		}
		places, guards = append(places, place), append(guards, store.NewGuard(place.Backend))
	}
	onRows := func(l *Lab) (*Result, error) {
		var systems []sim.System
		for i, e := range l.entries {
			system, err := l.systemAt(ctx, e, guards[i], store.Join(root, e.Label), keep)
			if err != nil {
				return nil, err
			}
			systems = append(systems, system)
		}
		run, stop := l.onRows(ctx, systems)
		defer stop()
		result, err := l.drive(ctx, run)
		return result, errors.Join(err, closeAll(run.Tables, keep))
	}
	result, err = l.orAbandon(ctx, func(l *Lab) (*Result, error) { return l.complete(ctx, onRows) })
	for i, guard := range guards {
		if guard.Shut(); keep || temporary {
			continue
		}
		if failure := guard.Clear(); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s keeps files of this run: %w", store.Redact(store.Join(root, l.entries[i].Label)), failure))
		}
	}
	return result, err
}

func closeAll(tables []*sim.Table, keep bool) (err error) {
	for _, t := range tables {
		if cataloged, ok := t.Layout.(layout.Cataloged); ok {
			err = errors.Join(err, cataloged.Close(keep))
		}
	}
	return err
}

func (l *Lab) systemAt(ctx context.Context, e entry, backend store.Backend, place string, keep bool) (system sim.System, err error) {
	system = e.placed()
	system.Backend = backend
	if keep {
		system.Location, err = store.URI(place)
	}
	if trace := runtrace.From(ctx); trace != nil && err == nil {
		system.Location, system.Trace = trace(runtrace.Table{Label: e.Label, System: e.system, Parts: e.parts, Schema: l.schema})
	}
	return system, err
}

func checkStore(options Options) error {
	if options.Simulate && (options.Store != "" || options.Keep) {
		return errors.New("a simulation has no tables to store or keep")
	}
	if options.Store == "" {
		if options.Keep {
			return errors.New("tables can be kept only in a store")
		}
		return nil
	}
	_, err := store.URI(options.Store)
	return err
}
