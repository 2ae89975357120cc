"""The long-running processes: the web server, the worker, the scheduler, and `up`, which keeps all three."""
