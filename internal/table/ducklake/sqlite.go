package ducklake

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

// database is one connection. After an error it does nothing, so that a caller can check once.
type database struct {
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	err        error
}

func openDatabase(name string) (*database, error) {
	pool, err := sql.Open("sqlite", name)
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &database{pool: pool, conn: conn, statements: map[string]*sql.Stmt{}}, nil
}

func (d *database) close() (err error) {
	for _, s := range d.statements {
		err = errors.Join(err, s.Close())
	}
	return errors.Join(err, d.conn.Close(), d.pool.Close())
}

func (d *database) prepared(query string) *sql.Stmt {
	if d.err == nil && d.statements[query] == nil {
		var s *sql.Stmt
		if s, d.err = d.conn.PrepareContext(context.Background(), query); d.err == nil {
			d.statements[query] = s
		}
	}
	return d.statements[query]
}

func (d *database) exec(query string, args ...any) {
	if s := d.prepared(query); d.err == nil {
		_, d.err = s.ExecContext(context.Background(), args...)
	}
}

// insert adds a row of which the given columns are not null.
func (d *database) insert(table, columns string, values ...any) {
	d.exec("INSERT INTO "+table+" ("+columns+") VALUES (?"+strings.Repeat(", ?", len(values)-1)+")", values...)
}

// each scans the rows of a query into some variables, and calls visit after each.
func (d *database) each(query string, args []any, visit func(), into ...any) {
	s := d.prepared(query)
	if d.err != nil {
		return
	}
	result, err := s.QueryContext(context.Background(), args...)
	if d.err = err; err != nil {
		return
	}
	defer result.Close()
	for d.err == nil && result.Next() {
		if d.err = result.Scan(into...); d.err == nil {
			visit()
		}
	}
	d.err = errors.Join(d.err, result.Err())
}

func (d *database) has(table string) (found bool) {
	d.each("SELECT name FROM sqlite_master WHERE name = ?", []any{table}, func() { found = true }, new(string))
	return found
}

// image is the database as the bytes of a file.
func (d *database) image() (file []byte, _ error) {
	err := d.conn.Raw(func(conn any) (err error) {
		file, err = conn.(interface{ Serialize() ([]byte, error) }).Serialize()
		return err
	})
	return file, err
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
