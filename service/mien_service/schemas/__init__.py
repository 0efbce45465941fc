"""The requests and replies of the API, shared by routes, operations and the client."""
