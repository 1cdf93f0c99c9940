package inspect

import (
	"bytes"
	"database/sql"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wabench/wabench/internal/storage/store"
	"github.com/wabench/wabench/internal/table/ducklake"
)

// inspectsOrNames fails unless a table gives figures that could be true, or an error that names a file.
func inspectsOrNames(t *testing.T, files store.Memory, file string) {
	_, result, err := inspectFiles(t.Context(), files)
	if err != nil {
		if !strings.Contains(err.Error(), file) {
			t.Errorf("the error does not name %s: %v", file, err)
		}
		return
	}
	for name, value := range result.Runs[0].Metrics {
		if value < 0 || math.IsInf(value, 0) {
			t.Errorf("%s is %v", name, value)
		}
	}
}

// FuzzHudi writes over a part of one metadata file, and may cut it off there.
func FuzzHudi(f *testing.F) {
	files := specimen(f, "hudi-mor")
	table, _, err := inspectFiles(f.Context(), files)
	if err != nil {
		f.Fatal(err)
	}
	var paths []string
	for _, path := range metadataOfEachKind(table) {
		if strings.HasSuffix(path, "commit") || strings.HasSuffix(path, ".clean") || strings.HasSuffix(path, ".properties") {
			f.Add(uint8(len(paths)), uint16(100), []byte{1}, false)
			paths = append(paths, path)
		}
	}
	f.Add(uint8(1), uint16(math.MaxUint16), []byte(`{"partitionToWriteStats":{"a":[{"path":"b","numInserts":-5}]},"operationType":"UPSERT"}`), true)
	f.Fuzz(func(t *testing.T, which uint8, fromEnd uint16, patch []byte, cut bool) {
		path := paths[int(which)%len(paths)]
		data := bytes.Clone(files[path].Bytes())
		at := max(len(data)-int(fromEnd), 0)
		if copy(data[at:], patch); cut {
			data = append(data[:at], patch...)
		}
		inspectsOrNames(t, replaced(files, path, data), ".hoodie/")
	})
}

// FuzzDuckLake changes a value in the catalog. Its pages are SQLite's to parse, and its rows ours.
func FuzzDuckLake(f *testing.F) {
	files := specimen(f, "ducklake")
	var cells [][2]string
	amended(f, files, func(db *sql.DB) error {
		found, err := db.Query("SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name NOT LIKE '%macro%' ORDER BY 1, 2")
		for err == nil && found.Next() {
			var cell [2]string
			err = found.Scan(&cell[0], &cell[1])
			cells = append(cells, cell)
		}
		return err
	})
	for i, cell := range cells {
		switch cell[0] + "." + cell[1] {
		case "ducklake_data_file.record_count", "ducklake_delete_file.delete_count", "ducklake_data_file.file_size_bytes", "ducklake_data_file.end_snapshot":
			f.Add(uint8(i), uint8(0), "-1000000")
			f.Add(uint8(i), uint8(0), "9223372036854775807")
		case "ducklake_data_file.path", "ducklake_snapshot.snapshot_time", "ducklake_column.column_type":
			f.Add(uint8(i), uint8(0), "x")
		}
	}
	f.Fuzz(func(t *testing.T, which, row uint8, value string) {
		cell := cells[int(which)%len(cells)]
		catalog := amended(t, files, func(db *sql.DB) error {
			// Row zero is all of them. A value that a constraint refuses leaves the catalog sound.
			_, _ = db.Exec(fmt.Sprintf("UPDATE %q SET %q = nullif(?1, '') WHERE ?2 IN (0, rowid)", cell[0], cell[1]), value, row%16)
			return nil
		})
		inspectsOrNames(t, replaced(files, ducklake.CatalogName, catalog), ducklake.CatalogName)
	})
}

func amended(tb testing.TB, files store.Memory, change func(*sql.DB) error) []byte {
	path := filepath.Join(tb.TempDir(), "catalog")
	err := os.WriteFile(path, files[ducklake.CatalogName].Bytes(), 0o666)
	db, openErr := sql.Open("sqlite", path+"?_pragma=synchronous(off)")
	if err != nil || openErr != nil {
		tb.Fatal(err, openErr)
	}
	defer db.Close()
	if err := change(db); err != nil {
		tb.Fatal(err)
	}
	catalog, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return catalog
}
