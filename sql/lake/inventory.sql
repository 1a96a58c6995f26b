-- One row per table, view or macro in the open database.
select
    schema_name || '.' || table_name as name,
    column_count || ' columns' as shape,
    format('"{}"."{}"', replace(schema_name, '"', '""'), replace(table_name, '"', '""')) as quoted_table,
    null as definition
from duckdb_tables()
where database_name = current_database()

union all

select schema_name || '.' || view_name, 'view', null, sql
from duckdb_views()
where database_name = current_database() and not internal

union all

select schema_name || '.' || function_name, 'macro', null, macro_definition
from duckdb_functions()
where $with_macros and database_name = current_database() and not internal

order by name
