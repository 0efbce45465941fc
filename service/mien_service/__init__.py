"""The Mien service: HTTP, storage, workers, the client and the command line."""
