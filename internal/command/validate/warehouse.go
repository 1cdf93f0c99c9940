package validate

import (
	"context"
	"errors"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/wabench/wabench/internal/command/validate/engines"
	"github.com/wabench/wabench/internal/storage/scratch"
	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/systems"
	"github.com/wabench/wabench/simulator"
)

const (
	database    = engines.Database
	tableFolder = database + ".db"
	// inputFolder also gets the rows that the engines export.
	inputFolder = systems.InputFolder
)

// Folders are all that a validation makes in its store.
var Folders = []string{tableFolder, inputFolder}

// warehouse is the place of the real tables and their input.
type warehouse struct {
	uri     string
	backend *store.Guard
	// places has one for each of the Folders.
	places []*store.Place
	// temporary is the folder to remove at the end, if there is one.
	temporary *scratch.Folder
	keep      bool
}

func checkStore(o Options) error {
	if host, _, err := net.SplitHostPort(o.Flink); o.Flink != "" && (err != nil || host == "" || strings.ContainsAny(o.Flink, "/@")) {
		return errors.New("--flink takes the host and port of the cluster's REST endpoint, such as jobmanager:8081")
	}
	switch {
	case o.Store != "":
		_, err := store.URI(o.Store)
		return err
	case o.Keep:
		return errors.New("tables can be kept only in a store")
	case engines.Options{Master: o.Master}.OnCluster():
		return errors.New("--master needs a --store that the executors see too: a shared folder, or s3://bucket/prefix")
	case o.Flink != "":
		return errors.New("--flink needs a --store that the task managers see too: a shared folder, or s3://bucket/prefix")
	}
	return nil
}

func openWarehouse(ctx context.Context, o Options) (_ *warehouse, err error) {
	w, location := &warehouse{keep: o.Keep}, o.Store
	if location == "" {
		if w.temporary, err = scratch.NewFolder(""); err != nil {
			return nil, err
		}
		defer func() {
			if err != nil {
				err = errors.Join(err, w.temporary.Remove())
			}
		}()
		location = w.temporary.Path
	}
	if w.uri, err = store.URI(location); err != nil {
		return nil, err
	}
	backend, err := store.At(ctx, location)
	if err != nil {
		return nil, err
	}
	w.backend = store.NewGuard(backend)
	for _, folder := range Folders {
		place, err := store.Vacant(ctx, store.Join(location, folder))
		if err != nil {
			return nil, err
		}
		w.places = append(w.places, place)
	}
	// The tables' folder is left for the engines to make.
	return w, w.places[slices.Index(Folders, inputFolder)].Claim()
}

// close empties the places that were empty at the start.
func (w *warehouse) close() (err error) {
	if w.backend.Shut(); w.temporary != nil {
		return w.temporary.Remove()
	}
	for _, place := range w.places {
		if !w.keep {
			err = errors.Join(err, place.Empty())
		}
		err = errors.Join(err, place.Release())
	}
	return err
}

var notInName = regexp.MustCompile(`[^a-z0-9]`)

// tableNames gives each run a name that every catalog takes.
func tableNames(r *simulator.Result) (names []string) {
	for _, run := range r.Runs {
		name := notInName.ReplaceAllString(strings.ToLower(run.Label), "_")
		for slices.Contains(names, name) {
			name += "_"
		}
		names = append(names, name)
	}
	return names
}
