"""All SQL: the schema, its migrations and export files."""
