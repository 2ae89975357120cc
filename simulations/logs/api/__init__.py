"""The API's routes for logs, their evaluations and their fits."""
