"""Users' tables: from a file's bytes to cells, to typed columns, to rows for a network."""
