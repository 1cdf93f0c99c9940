package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/wabench/wabench/internal/storage/ledger"
)

const (
	claimName = ".wabench-claim"
	claimText = "A run of wabench is writing here, or was killed while it did.\n"
)

// Place is a location that held no files when it was found.
type Place struct {
	Backend Backend
	shown   string
	// folders are the empty ones that a local place had already.
	folders []string
	claimed bool
}

// Vacant returns the place at a location. The error is [fs.ErrExist] if it holds a file.
func Vacant(ctx context.Context, location string) (*Place, error) {
	backend, err := At(ctx, location)
	if err != nil {
		return nil, err
	}
	p := &Place{Backend: backend, shown: Redact(location)}
	files, err := backend.List("")
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", p.shown, err)
	case slices.ContainsFunc(files, func(e Entry) bool { return e.Path == claimName }):
		return nil, p.inUse()
	case len(files) > 0:
		return nil, taken(fmt.Sprintf("%s already holds files, such as %s; a table needs an empty place", p.shown, files[0].Path))
	}
	p.folders = p.listFolders()
	return p, nil
}

// taken is an [fs.ErrExist] in other words.
type taken string

func (t taken) Error() string { return string(t) }
func (taken) Unwrap() error   { return fs.ErrExist }

func (p *Place) inUse() error {
	return taken(p.shown + " is in use by another run, or was left by one that was killed; choose another place, or remove this one if no run is using it")
}

// Claim puts a file in the place, so that no other run finds it vacant until [Place.Release]. Of
// two that found it so at the same time, one gets [fs.ErrExist]. A bucket has no other kind of lock.
func (p *Place) Claim() error {
	switch err := New(p.Backend).Put(claimName, []byte(claimText), ledger.Metadata, new(ledger.Task), new(ledger.Work)); {
	case errors.Is(err, fs.ErrExist):
		return p.inUse()
	case err != nil:
		return fmt.Errorf("%s: %w", p.shown, err)
	}
	p.claimed = true
	return nil
}

// Empty removes all files but the claim, whoever wrote them, also after the place's context has ended.
func (p *Place) Empty() error {
	backend := p.Backend
	if remote, ok := backend.(*s3); ok {
		lasting := *remote
		ctx, cancel := remote.removalContext()
		defer cancel()
		lasting.ctx, backend = ctx, &lasting
	}
	return RemoveFolder(backend, "")
}

// Release gives up any claim, and removes the empty folders that have been made in the place.
func (p *Place) Release() error {
	if p.claimed {
		if err := p.Backend.Remove(claimName); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: remove %s: %w", p.shown, claimName, err)
		}
		p.claimed = false
	}
	for _, folder := range slices.Backward(p.listFolders()) {
		if !slices.Contains(p.folders, folder) {
			_ = os.Remove(folder) // fails, as it should, if it holds anything
		}
	}
	return nil
}

// listFolders returns those of a local place, each before those in it.
func (p *Place) listFolders() (folders []string) {
	if local, ok := p.Backend.(Local); ok {
		_ = fs.WalkDir(os.DirFS(string(local)), ".", func(path string, d fs.DirEntry, err error) error {
			if err == nil && d.IsDir() {
				folders = append(folders, local.name(path))
			}
			return nil
		})
	}
	return folders
}
