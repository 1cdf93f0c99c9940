package scratch

import (
	"errors"
	"os"
)

// File is a temporary file that can be reached only through its handle.
type File struct {
	*os.File
	// named is for Windows, which does not remove a file that is open.
	named bool
}

// NewFile makes a file in the system's temporary folder. Its purpose shows in errors.
func NewFile(purpose string) (*File, error) {
	file, err := os.CreateTemp("", "wabench-"+purpose+"-")
	if err != nil {
		return nil, err
	}
	return &File{file, os.Remove(file.Name()) != nil}, nil
}

// Close gives the file's room back.
func (f *File) Close() error {
	err := f.File.Close()
	if f.named {
		err = errors.Join(err, os.Remove(f.Name()))
	}
	return err
}
