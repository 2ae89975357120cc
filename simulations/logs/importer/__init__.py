"""From a table of logged decisions to a `Log`. Only `mapping` is light; the rest imports pyarrow."""
