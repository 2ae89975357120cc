"""The one reader of uploaded tables. `options` and `names` are light; the rest imports pyarrow."""
