-- One row per table, view or macro in the open database.
select schema_name || '.' || table_name as name, concat(column_count, ' columns, ', estimated_size, ' rows') as shape
from duckdb_tables()
where database_name = current_database()

union all

select schema_name || '.' || view_name, 'view'
from duckdb_views()
where database_name = current_database() and not internal

union all

select schema_name || '.' || function_name, 'macro'
from duckdb_functions()
where database_name = current_database() and not internal

order by name
